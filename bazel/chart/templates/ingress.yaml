{{- range $port, $ingress := pick .Values.ingress "grpc" "http" }}
{{- if $ingress.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "erun-status.name" $ }}-{{ $port }}
  labels: {{- include "erun-status.labels" $ | nindent 4 }}
  annotations: {{ toJson $ingress.annotations }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $.Values.ingress.tlsSecret }}
  tls:
    - secretName: {{ quote . }}
      hosts: [{{ quote $ingress.host }}]
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "erun-status.name" $ }}
                port: {name: {{ $port }}}
{{- end }}
{{- end }}

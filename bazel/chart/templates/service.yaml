apiVersion: v1
kind: Service
metadata:
  name: {{ include "erun-status.name" . }}
  labels: {{- include "erun-status.servers" . | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "erun-status.servers" . | nindent 4 }}
  ports:
    - name: grpc
      port: 7410
      targetPort: grpc
      appProtocol: {{ ternary "kubernetes.io/h2c" "https" (empty .Values.tls.secret) }}
    - name: http
      port: 7411
      targetPort: http
      appProtocol: {{ ternary "http" "https" (empty .Values.tls.secret) }}

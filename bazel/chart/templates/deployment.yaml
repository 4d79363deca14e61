{{- $auth := .Values.auth }}
{{- $scheme := ternary "HTTP" "HTTPS" (empty .Values.tls.secret) }}
{{- $arguments := list "--grpc-listen=0.0.0.0:7410" "--http-listen=0.0.0.0:7411" "--metrics-listen=0.0.0.0:7412" }}
{{- $arguments = append $arguments (printf "--database-connections=%d" (int .Values.database.connections)) }}
{{- $board := .Values.notifications.publicUrl }}
{{- if and (not $board) .Values.route.host }}
  {{- $board = printf "https://%s" .Values.route.host }}
{{- end }}
{{- if and (not $board) .Values.ingress.http.host }}
  {{- $board = printf "%s://%s" (ternary "http" "https" (empty .Values.ingress.tlsSecret)) .Values.ingress.http.host }}
{{- end }}
{{- range $flag, $values := dict "public-url" (compact (list $board)) "notify-allow" .Values.notifications.allow "trusted-issuer" $auth.trustedIssuers "audience" $auth.audiences "scope-claim" $auth.scopeClaims "grant" $auth.grants "tenant-claim" (compact (list $auth.tenantClaim)) "board-client-id" (compact (list $auth.boardClientId)) "cli-client-id" (compact (list $auth.cliClientId)) "board-scope" (compact (list $auth.boardScope)) "environment-claim" (compact (list $auth.environmentClaim)) }}
  {{- range $values }}
    {{- $arguments = append $arguments (printf "--%s=%s" $flag .) }}
  {{- end }}
{{- end }}
{{- with $auth.clusterIssuer }}
  {{- $arguments = append $arguments (printf "--issuer-account=%s=/var/run/secrets/kubernetes.io/serviceaccount" .) }}
{{- end }}
{{- if .Values.metrics.byEnvironment }}
  {{- $arguments = append $arguments "--metrics-by-environment" }}
{{- end }}
{{- if .Values.tls.secret }}
  {{- $arguments = concat $arguments (list "--tls-cert=/etc/erun-status/tls/tls.crt" "--tls-key=/etc/erun-status/tls/tls.key") }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "erun-status.name" . }}
  labels: {{- include "erun-status.servers" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "erun-status.servers" . | nindent 6 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {{ merge (include "erun-status.servers" . | fromYaml) .Values.podLabels | toJson }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "erun-status.pod" . | nindent 6 }}
      serviceAccountName: {{ include "erun-status.name" . }}
      automountServiceAccountToken: {{ not (empty $auth.clusterIssuer) }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "erun-status.servers" . | nindent 14 }}
      containers:
        - name: server
          {{- include "erun-status.container" . | nindent 10 }}
          args:
            {{- range concat $arguments .Values.extraArgs }}
            {{ include "erun-status.argument" . }}
            {{- end }}
          env:
            {{- range $name, $key := dict "URL" .Values.database.key "LISTEN_URL" .Values.database.listenKey }}
            {{- if $key }}
            - name: ERUN_STATUS_DATABASE_{{ $name }}
              valueFrom:
                secretKeyRef: {name: {{ quote $.Values.database.secret }}, key: {{ quote $key }}}
            {{- end }}
            {{- end }}
            {{- include "erun-status.env" . | nindent 12 }}
          ports:
            - {name: grpc, containerPort: 7410}
            - {name: http, containerPort: 7411}
            - {name: metrics, containerPort: 7412}
          # Only readiness asks the database, so its outage restarts no pod.
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            initialDelaySeconds: 10
            timeoutSeconds: 3
          # Balancers take a moment to learn that the pod is going.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            {{- if .Values.tls.secret }}
            - {name: tls, mountPath: /etc/erun-status/tls, readOnly: true}
            {{- end }}
            {{- include "erun-status.mounts" . | nindent 12 }}
      volumes:
        {{- with .Values.tls.secret }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- include "erun-status.volumes" . | nindent 8 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "erun-status.name" . }}
  labels: {{- include "erun-status.labels" . | nindent 4 }}

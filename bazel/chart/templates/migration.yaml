{{- if .Values.migration.enabled }}
{{- $owner := ternary .Values.database .Values.migration (empty .Values.migration.secret) }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "erun-status.name" . }}-migrate
  labels: {{- include "erun-status.labels" . | nindent 4 }}
  annotations:
    # A server refuses to start until its migrations are in.
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 4
  template:
    metadata:
      labels: {{ merge (include "erun-status.labels" . | fromYaml) (dict "app.kubernetes.io/component" "migration") .Values.podLabels | toJson }}
    spec:
      {{- include "erun-status.pod" . | nindent 6 }}
      automountServiceAccountToken: false
      restartPolicy: Never
      containers:
        - name: migrate
          {{- include "erun-status.container" . | nindent 10 }}
          args: [migrate]
          env:
            - name: ERUN_STATUS_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: {{ quote $owner.secret }}, key: {{ quote $owner.key }}}
            {{- include "erun-status.env" . | nindent 12 }}
          volumeMounts: {{- include "erun-status.mounts" . | nindent 12 }}
      volumes: {{- include "erun-status.volumes" . | nindent 8 }}
{{- end }}

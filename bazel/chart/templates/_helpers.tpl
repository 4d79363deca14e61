{{/* It leaves room for the longest suffix, "-migrate". */}}
{{- define "erun-status.name" -}}
{{- if contains .Chart.Name .Release.Name }}
{{- .Release.Name | trunc 55 | trimSuffix "-" }}
{{- else }}
{{- printf "%s-%s" .Release.Name .Chart.Name | trunc 55 | trimSuffix "-" }}
{{- end }}
{{- end }}

{{- define "erun-status.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The servers' pods, and not the migration's. */}}
{{- define "erun-status.servers" -}}
{{ include "erun-status.labels" . }}
app.kubernetes.io/component: server
{{- end }}

{{/* Kubernetes would expand $(NAME) in an argument, and turn $$ into $. */}}
{{- define "erun-status.argument" -}}
- {{ . | replace "$" "$$" | quote }}
{{- end }}

{{/* What the servers' pods and the migration's have in common. */}}
{{- define "erun-status.pod" -}}
# A Service of our name would set variables that look like the server's own.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end }}

{{- define "erun-status.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources: {{ toJson .Values.resources }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{/* The items of three lists that both kinds of pod have. */}}
{{- define "erun-status.env" -}}
- name: ERUN_STATUS_LOG_FORMAT
  value: {{ .Values.logFormat }}
{{- if .Values.database.caSecret }}
- name: PGSSLROOTCERT
  value: /etc/erun-status/database/ca.crt
{{- end }}
{{- range .Values.extraEnv }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- define "erun-status.mounts" -}}
{{- if .Values.database.caSecret }}
- {name: database, mountPath: /etc/erun-status/database, readOnly: true}
{{- end }}
{{- range .Values.extraVolumeMounts }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- define "erun-status.volumes" -}}
{{- with .Values.database.caSecret }}
- name: database
  secret:
    secretName: {{ quote . }}
    items: [{key: ca.crt, path: ca.crt}]
{{- end }}
{{- range .Values.extraVolumes }}
- {{ toJson . }}
{{- end }}
{{- end }}

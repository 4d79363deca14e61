image:
  # Required: where you pushed the archive of `./dev image`.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

replicas: 2

database:
  # Required: the Secret, and its key, that holds the servers' connection string.
  secret: ""
  key: url
  # The key of a direct one, if that is a transaction pooler's.
  listenKey: ""
  # A Secret whose `ca.crt` signs the database's certificate.
  caSecret: ""
  connections: 8

# A job that runs `erun-statusd migrate` before each install and upgrade.
migration:
  enabled: true
  # The owner's connection string. By default the servers' own.
  secret: ""
  key: url

auth:
  # Required: each is ISSUER, or ISSUER=TENANT.
  trustedIssuers: []
  audiences: []
  tenantClaim: ""
  scopeClaims: []
  grants: []
  # A public client of the OIDC issuer, for the board's Sign in button.
  boardClientId: ""
  # This cluster's issuer, if it shows its keys only to its own accounts. Name it
  # among trustedIssuers too.
  clusterIssuer: ""

tls:
  # A kubernetes.io/tls Secret for both ports. With none they serve clear text.
  secret: ""

notifications:
  # Where people open the board. By default the HTTP ingress's host.
  publicUrl: ""
  # Private networks that subscriptions may reach, such as 10.1.0.0/16.
  allow: []

metrics:
  # Labels by tenant and environment. /metrics needs no token, so keep it off
  # the ingress.
  byEnvironment: false

logFormat: json

# More flags, variables and files for erun-statusd.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

service:
  type: ClusterIP
  annotations: {}

# One Ingress for each port that has a host, since a controller must be told
# which of them speaks gRPC.
ingress:
  className: ""
  # A kubernetes.io/tls Secret for both hosts.
  tlsSecret: ""
  http:
    host: ""
    annotations: {}
  grpc:
    host: ""
    annotations: {}

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# These two need the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
  # With tls.secret, a name in its certificate. Its `ca.crt` is trusted.
  serverName: ""
alerts:
  enabled: false
  labels: {}

resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    memory: 1Gi
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}

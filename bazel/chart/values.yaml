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
  # The claim that limits a token to one environment, if not `environment`.
  environmentClaim: ""
  scopeClaims: []
  grants: []
  # Public clients of the OIDC issuer, for the board's Sign in button and for
  # `erun-status login`, and the scopes that they ask for if not the default.
  boardClientId: ""
  cliClientId: ""
  boardScope: ""
  # This cluster's issuer, if it shows its keys only to its own accounts. Name it
  # among trustedIssuers too.
  clusterIssuer: ""

tls:
  # A kubernetes.io/tls Secret for both ports. With none they serve clear text.
  secret: ""

notifications:
  # Where people open the board. By default the host of the route, or of the
  # HTTP ingress.
  publicUrl: ""
  # Private networks that subscriptions may reach, such as 10.1.0.0/16.
  allow: []

metrics:
  # Labels by tenant and environment. /metrics needs no token, so it has a port
  # and a Service of its own, which no route or ingress reaches.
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
  # How gateways and meshes speak to the HTTP port. By default it is HTTP/2,
  # which carries gRPC too: kubernetes.io/h2c, or https with tls.secret.
  appProtocol: ""

# A Gateway API HTTPRoute, which carries everything on one host.
route:
  host: ""
  # The Gateways to attach to, such as [{name: public, namespace: gateways}].
  parentRefs: []
  annotations: {}

# For a cluster with no Gateway: one Ingress for each port that has a host. If
# the controller speaks HTTP/2 to its backends, `http` alone is enough.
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

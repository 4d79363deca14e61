// Package contract has the replies as a client with no stubs would declare them:
// written from the contract, not the protos.
package contract

import "time"

type EnvironmentReadModel struct {
	Tenant       string                `json:"tenant"`
	Environment  ListEnvironmentResult `json:"environment"`
	State        string                `json:"state"`
	CloudContext *CloudContext         `json:"cloudContext,omitempty"`
	Idle         *Idle                 `json:"idle,omitempty"`
	Health       *Health               `json:"health,omitempty"`
}

type Idle struct {
	Policy                 Policy              `json:"policy"`
	OutsideWorkingHours    bool                `json:"outsideWorkingHours"`
	ManagedCloud           bool                `json:"managedCloud"`
	StopEligible           bool                `json:"stopEligible"`
	StopBlockedReason      string              `json:"stopBlockedReason,omitempty"`
	StopError              string              `json:"stopError,omitempty"`
	SecondsUntilStop       int64               `json:"secondsUntilStop,omitempty"`
	Markers                []Marker            `json:"markers"`
	Activity               map[string]Snapshot `json:"activity,omitempty"`
	Leases                 []Lease             `json:"leases,omitempty"`
	StopPendingSince       string              `json:"stopPendingSince,omitempty"`
	SecondsUntilForcedStop int64               `json:"secondsUntilForcedStop,omitempty"`
	GracePeriodSeconds     int64               `json:"gracePeriodSeconds,omitempty"`
}

type Policy struct {
	Timeout          time.Duration `json:"timeout"`
	WorkingHours     string        `json:"workingHours"`
	Timezone         string        `json:"timezone,omitempty"`
	IdleTrafficBytes int64         `json:"idleTrafficBytes"`
}

type Marker struct {
	Name             string         `json:"name"`
	Idle             bool           `json:"idle"`
	Reason           string         `json:"reason,omitempty"`
	SecondsRemaining int64          `json:"secondsRemaining,omitempty"`
	LastActivity     time.Time      `json:"lastActivity,omitzero"`
	LastSeen         time.Time      `json:"lastSeen,omitzero"`
	Clients          []MarkerClient `json:"clients,omitempty"`
}

type MarkerClient struct {
	Address      string    `json:"address"`
	Bytes        int64     `json:"bytes,omitempty"`
	LastActivity time.Time `json:"lastActivity,omitzero"`
	SecondsAgo   int64     `json:"secondsAgo,omitempty"`
}

type Snapshot struct {
	LastActivity time.Time                 `json:"lastActivity,omitzero"`
	LastSeen     time.Time                 `json:"lastSeen,omitzero"`
	Bytes        int64                     `json:"bytes,omitempty"`
	Clients      map[string]SnapshotClient `json:"clients,omitempty"`
}

type SnapshotClient struct {
	Bytes        int64     `json:"bytes,omitempty"`
	LastActivity time.Time `json:"lastActivity,omitzero"`
}

type Lease struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	PID       int64     `json:"pid,omitempty"`
	StartedAt time.Time `json:"startedAt"`
	RenewedAt time.Time `json:"renewedAt,omitzero"`
	ExpiresAt time.Time `json:"expiresAt"`
	Scope     string    `json:"scope,omitempty"`
	Exclusive bool      `json:"exclusive,omitempty"`
	Holder    Holder    `json:"holder"`
}

type Holder struct {
	Orchestrator string `json:"orchestrator,omitempty"`
	Tenant       string `json:"tenant,omitempty"`
	User         string `json:"user,omitempty"`
}

type CloudContext struct {
	Name                string `json:"name"`
	Provider            string `json:"provider"`
	CloudProviderAlias  string `json:"cloudProviderAlias"`
	Region              string `json:"region"`
	InstanceID          string `json:"instanceId,omitempty"`
	PublicIP            string `json:"publicIp,omitempty"`
	InstanceType        string `json:"instanceType"`
	DiskType            string `json:"diskType"`
	DiskSizeGB          int64  `json:"diskSizeGb"`
	KubernetesContext   string `json:"kubernetesContext"`
	SecurityGroupID     string `json:"securityGroupId,omitempty"`
	InstanceProfileName string `json:"instanceProfileName,omitempty"`
	InstanceProfileARN  string `json:"instanceProfileArn,omitempty"`
	InstanceRoleName    string `json:"instanceRoleName,omitempty"`
	CreatedAt           string `json:"createdAt,omitempty"`
	UpdatedAt           string `json:"updatedAt,omitempty"`
	Status              string `json:"status,omitempty"`
	Message             string `json:"message,omitempty"`
	StopProtection      bool   `json:"stopProtection,omitempty"`
	StopProtectionKnown bool   `json:"stopProtectionKnown,omitempty"`
}

type Health struct {
	RootConfig          RootConfig `json:"rootConfig"`
	Deploy              Deploy     `json:"deploy"`
	RecommendedRecovery *Recovery  `json:"recommendedRecovery,omitempty"`
}

type RootConfig struct {
	ConfigPath              string            `json:"configPath"`
	ConfigStatus            string            `json:"configStatus"`
	ConfigError             string            `json:"configError,omitempty"`
	OrphanedAliases         []OrphanedAlias   `json:"orphanedAliases,omitempty"`
	OrphanedCloudContexts   []OrphanedContext `json:"orphanedCloudContexts,omitempty"`
	Backups                 []Backup          `json:"backups,omitempty"`
	ConfiguredProviderCount int64             `json:"configuredProviderCount"`
	CloudContextCount       int64             `json:"cloudContextCount"`
	TenantCount             int64             `json:"tenantCount"`
}

type OrphanedAlias struct {
	Alias                     string        `json:"alias"`
	Username                  string        `json:"username,omitempty"`
	AccountID                 string        `json:"accountId,omitempty"`
	Provider                  string        `json:"provider,omitempty"`
	Parsed                    bool          `json:"parsed"`
	ReferencedByTenants       []string      `json:"referencedByTenants,omitempty"`
	ReferencedByCloudContexts []ContextName `json:"referencedByCloudContexts,omitempty"`
}

type ContextName struct {
	Name   string `json:"name"`
	Region string `json:"region"`
}

type OrphanedContext struct {
	KubernetesContext  string            `json:"kubernetesContext"`
	AccountID          string            `json:"accountId,omitempty"`
	Region             string            `json:"region,omitempty"`
	CloudProviderAlias string            `json:"cloudProviderAlias,omitempty"`
	ReferencedByEnvs   []EnvironmentName `json:"referencedByEnvs,omitempty"`
}

type EnvironmentName struct {
	Tenant      string `json:"tenant"`
	Environment string `json:"environment"`
}

type Backup struct {
	Path string    `json:"path"`
	Date time.Time `json:"date"`
}

type Deploy struct {
	HelmStatus         string           `json:"HelmStatus"`
	HelmReadError      string           `json:"HelmReadError"`
	Pods               string           `json:"Pods"`
	ClusterUnreachable bool             `json:"ClusterUnreachable"`
	AgentCredentials   AgentCredentials `json:"AgentCredentials"`
}

type AgentCredentials struct {
	State          string `json:"state"`
	GatewayBaseURL string `json:"gatewayBaseURL,omitempty"`
	Container      string `json:"container,omitempty"`
	ReadError      string `json:"readError,omitempty"`
}

type Recovery struct {
	Action string `json:"action"`
	Reason string `json:"reason"`
}

type AISessionsResult struct {
	Tenant      string            `json:"tenant"`
	Environment string            `json:"environment"`
	Sessions    []AISessionStatus `json:"sessions"`
}

type AISessionStatus struct {
	SessionID    string    `json:"sessionId"`
	Tool         string    `json:"tool,omitempty"`
	State        string    `json:"state"`
	Reason       string    `json:"reason"`
	LastActivity time.Time `json:"lastActivity,omitzero"`
	ExitCode     *int64    `json:"exitCode,omitempty"`
}

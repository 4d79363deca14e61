package contract

type ListResult struct {
	ConfigDirectory    string           `json:"configDirectory,omitempty"`
	Defaults           Defaults         `json:"defaults"`
	CurrentDirectory   CurrentDirectory `json:"currentDirectory"`
	CloudProviders     []Provider       `json:"cloudProviders,omitempty"`
	Tenants            []Tenant         `json:"tenants,omitempty"`
	Orchestrators      []Orchestrator   `json:"orchestrators,omitempty"`
	OrphanedSSHAliases []SSHAlias       `json:"orphanedSSHAliases,omitempty"`
}

type Defaults struct {
	Tenant      string `json:"tenant,omitempty"`
	Environment string `json:"environment,omitempty"`
}

type CurrentDirectory struct {
	Path             string     `json:"path,omitempty"`
	Repo             string     `json:"repo,omitempty"`
	ConfiguredTenant string     `json:"configuredTenant,omitempty"`
	Effective        *Effective `json:"effective,omitempty"`
	EffectiveError   string     `json:"effectiveError,omitempty"`
}

type Effective struct {
	Tenant             string     `json:"tenant"`
	Environment        string     `json:"environment"`
	Type               string     `json:"type,omitempty"`
	KubernetesContext  string     `json:"kubernetesContext"`
	CloudProviderAlias string     `json:"cloudProviderAlias,omitempty"`
	RepoPath           string     `json:"repoPath"`
	LocalRepoPath      string     `json:"localRepoPath,omitempty"`
	APIURL             string     `json:"apiUrl,omitempty"`
	LocalPorts         LocalPorts `json:"localPorts"`
	SSH                SSH        `json:"ssh"`
}

type Tenant struct {
	Name                      string                  `json:"name"`
	DefaultEnvironment        string                  `json:"defaultEnvironment,omitempty"`
	APIURL                    string                  `json:"apiUrl,omitempty"`
	CloudProviderAliases      []string                `json:"cloudProviderAliases,omitempty"`
	PrimaryCloudProviderAlias string                  `json:"primaryCloudProviderAlias,omitempty"`
	IsDefault                 bool                    `json:"isDefault,omitempty"`
	IsEffective               bool                    `json:"isEffective,omitempty"`
	Environments              []ListEnvironmentResult `json:"environments,omitempty"`
}

type Provider struct {
	Alias         string      `json:"alias"`
	Provider      string      `json:"provider"`
	Username      string      `json:"username,omitempty"`
	AccountID     string      `json:"accountId,omitempty"`
	Profile       string      `json:"profile,omitempty"`
	SSORegion     string      `json:"ssoRegion,omitempty"`
	SSOStartURL   string      `json:"ssoStartUrl,omitempty"`
	OIDCIssuerURL string      `json:"oidcIssuerUrl,omitempty"`
	Cloudflare    *Cloudflare `json:"cloudflare,omitempty"`
	Erun          *ErunCloud  `json:"erun,omitempty"`
	Status        string      `json:"status"`
	Message       string      `json:"message,omitempty"`
}

type Cloudflare struct {
	AccountID string `json:"accountId,omitempty"`
	TokenName string `json:"tokenName,omitempty"`
	TokenRef  string `json:"tokenRef,omitempty"`
}

type ErunCloud struct {
	APIURL          string `json:"apiUrl,omitempty"`
	ClientID        string `json:"clientId,omitempty"`
	RefreshTokenRef string `json:"refreshTokenRef,omitempty"`
	ClientSecretRef string `json:"clientSecretRef,omitempty"`
}

type Orchestrator struct {
	ID           string   `json:"id"`
	Name         string   `json:"name"`
	Environments []Driven `json:"environments,omitempty"`
	Alias        string   `json:"alias,omitempty"`
	Directories  []string `json:"directories,omitempty"`
}

type Driven struct {
	Tenant      string `json:"tenant"`
	Environment string `json:"environment"`
	Directory   string `json:"directory,omitempty"`
	Role        string `json:"role,omitempty"`
}

type SSHAlias struct {
	Alias              string `json:"alias"`
	Port               int64  `json:"port,omitempty"`
	ReachesTenant      string `json:"reachesTenant,omitempty"`
	ReachesEnvironment string `json:"reachesEnvironment,omitempty"`
}

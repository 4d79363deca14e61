package contract

type ListEnvironmentResult struct {
	Name                     string        `json:"name"`
	Type                     string        `json:"type,omitempty"`
	APIURL                   string        `json:"apiUrl,omitempty"`
	KubernetesContext        string        `json:"kubernetesContext,omitempty"`
	CloudProviderAlias       string        `json:"cloudProviderAlias,omitempty"`
	RepoPath                 string        `json:"repoPath,omitempty"`
	LocalRepoPath            string        `json:"localRepoPath,omitempty"`
	ContainerRegistries      []Registry    `json:"containerRegistries,omitempty"`
	RuntimeVersion           string        `json:"runtimeVersion,omitempty"`
	RuntimeVersionLine       *VersionLine  `json:"runtimeVersionLine,omitempty"`
	ErunVersion              *ErunVersion  `json:"erunVersion,omitempty"`
	RuntimeImageLineMismatch *LineMismatch `json:"runtimeImageLineMismatch,omitempty"`
	RuntimePod               RuntimePod    `json:"runtimePod"`
	Sizing                   *Sizing       `json:"sizing,omitempty"`
	ManagedCloud             bool          `json:"managedCloud,omitempty"`
	Hosted                   *Hosted       `json:"hosted,omitempty"`
	DisableBuildScript       bool          `json:"disableBuildScript,omitempty"`
	PlatformAccount          bool          `json:"platformAccount,omitempty"`
	AITool                   string        `json:"aiTool,omitempty"`
	Claude                   Claude        `json:"claude"`
	Idle                     IdleConfig    `json:"idle"`
	Deploy                   DeployConfig  `json:"deploy"`
	IsActive                 bool          `json:"isActive,omitempty"`
	LocalPorts               LocalPorts    `json:"localPorts"`
	IsDefault                bool          `json:"isDefault,omitempty"`
	IsEffective              bool          `json:"isEffective,omitempty"`
	SSH                      SSH           `json:"ssh"`
	AutoStart                *bool         `json:"autoStart,omitempty"`
}

type Registry struct {
	Registry string           `json:"registry,omitempty"`
	Cluster  *ClusterRegistry `json:"cluster,omitempty"`
	Roles    []string         `json:"roles"`
}

type ClusterRegistry struct {
	Service   string `json:"service,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Port      int64  `json:"port,omitempty"`
	Insecure  bool   `json:"insecure,omitempty"`
}

type VersionLine struct {
	Line         string `json:"line,omitempty"`
	Image        string `json:"image,omitempty"`
	Undetermined bool   `json:"undetermined,omitempty"`
	Disagrees    bool   `json:"disagrees,omitempty"`
}

type ErunVersion struct {
	Version              string `json:"version,omitempty"`
	SameAsRuntimeVersion bool   `json:"sameAsRuntimeVersion,omitempty"`
}

type LineMismatch struct {
	RecordedLine string `json:"recordedLine"`
	ObservedLine string `json:"observedLine"`
}

type RuntimePod struct {
	CPU    string `json:"cpu,omitempty"`
	Memory string `json:"memory,omitempty"`
}

type Hosted struct {
	APIHost            string `json:"apiHost,omitempty"`
	TenantID           string `json:"tenantId,omitempty"`
	EnvironmentID      string `json:"environmentId,omitempty"`
	DefinitionRevision int64  `json:"definitionRevision,omitempty"`
	DefinitionDigest   string `json:"definitionDigest,omitempty"`
}

type Claude struct {
	UseMantle       *bool    `json:"useMantle,omitempty"`
	UseBedrock      *bool    `json:"useBedrock,omitempty"`
	UseGateway      *bool    `json:"useGateway,omitempty"`
	Models          []string `json:"models,omitempty"`
	MaxOutputTokens *int64   `json:"maxOutputTokens,omitempty"`
	Effort          *string  `json:"effort,omitempty"`
	DefaultModel    *string  `json:"defaultModel,omitempty"`
	VerboseDebug    bool     `json:"verboseDebug,omitempty"`
}

type IdleConfig struct {
	Timeout          string `json:"timeout,omitempty"`
	WorkingHours     string `json:"workingHours,omitempty"`
	Timezone         string `json:"timezone,omitempty"`
	IdleTrafficBytes int64  `json:"idleTrafficBytes,omitempty"`
}

type DeployConfig struct {
	Timeout    string   `json:"timeout,omitempty"`
	Components []string `json:"components,omitempty"`
}

type LocalPorts struct {
	RangeStart    int64 `json:"rangeStart,omitempty"`
	RangeEnd      int64 `json:"rangeEnd,omitempty"`
	MCP           int64 `json:"mcp,omitempty"`
	API           int64 `json:"api,omitempty"`
	SSH           int64 `json:"ssh,omitempty"`
	ContributeApp int64 `json:"contributeApp,omitempty"`
}

type SSH struct {
	Enabled                bool   `json:"enabled,omitempty"`
	HostAlias              string `json:"hostAlias,omitempty"`
	User                   string `json:"user,omitempty"`
	LocalPort              int64  `json:"localPort,omitempty"`
	WorkspacePath          string `json:"workspacePath,omitempty"`
	PublicKeyPath          string `json:"publicKeyPath,omitempty"`
	WorkspaceSyncEnabled   bool   `json:"workspaceSyncEnabled,omitempty"`
	WorkspaceSyncLocalPath string `json:"workspaceSyncLocalPath,omitempty"`
}

type Sizing struct {
	Knob     string    `json:"knob"`
	Verdicts []Verdict `json:"verdicts"`
	Evidence Evidence  `json:"evidence"`
}

type Verdict struct {
	Resource   string `json:"resource"`
	Action     string `json:"action"`
	Current    string `json:"current,omitempty"`
	Suggested  string `json:"suggested,omitempty"`
	Confidence string `json:"confidence,omitempty"`
	Reason     string `json:"reason"`
}

type Evidence struct {
	ObservedSeconds          int64    `json:"observedSeconds"`
	Samples                  int64    `json:"samples"`
	Restarts                 int64    `json:"restarts"`
	MemoryLimitBytes         int64    `json:"memoryLimitBytes,omitempty"`
	ObservedPeakMemoryBytes  int64    `json:"observedPeakMemoryBytes,omitempty"`
	ObservedOOMKills         int64    `json:"observedOomKills"`
	CPUQuotaMilli            int64    `json:"cpuQuotaMilli,omitempty"`
	ObservedPeakCpuMilli     int64    `json:"observedPeakCpuMilli,omitempty"`
	ObservedPeriods          int64    `json:"observedPeriods,omitempty"`
	ObservedThrottledPeriods int64    `json:"observedThrottledPeriods,omitempty"`
	Signals                  []string `json:"signals,omitempty"`
	Unavailable              []string `json:"unavailable,omitempty"`
}

package history

// Comparison is comparison.json: lock modes measured on the same seeds.
type Comparison struct {
	Format  int     `json:"zkhavoc"`
	Backend string  `json:"backend"`
	Options Options `json:"options"`
	Cells   []Cell  `json:"cells"`
	// Conclusion is computed from the cells, a paragraph for each recipe.
	Conclusion []string `json:"conclusion"`
	Reproduce  string   `json:"reproduce,omitempty"`
}

// Cell is one recipe under one fault of one length.
type Cell struct {
	Recipe string `json:"recipe"`
	// Fault is pause, client-partition, isolate or crash.
	Fault   string  `json:"fault"`
	OutageS float64 `json:"outage_s"`
	Runs    int     `json:"runs"`
	// OverlapRuns counts the runs that had two holders.
	OverlapRuns int `json:"overlap_runs"`
	// LostUpdateRuns counts the runs that lost an update.
	LostUpdateRuns int `json:"lost_update_runs"`
	LostUpdates    int `json:"lost_updates"`
	AckedUpdates   int `json:"acked_updates"`
	// BlockedS is the median of each run's longest time with no sale completed.
	BlockedS float64 `json:"blocked_s"`

	// OverlapShare and LostUpdateShare are shares of the runs, from 0 to 1.
	OverlapShare    Estimate `json:"overlap_share"`
	LostUpdateShare Estimate `json:"lost_update_share"`
	// Blocked and AcquireLatency are in seconds, Throughput in sales a second.
	Blocked        Estimate `json:"blocked"`
	Throughput     Estimate `json:"throughput"`
	AcquireLatency Estimate `json:"acquire_latency"`
}

// Estimate is a measured value with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

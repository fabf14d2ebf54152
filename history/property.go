package history

// Property names something that a recipe may promise.
type Property string

// The properties, as defined in docs/recipes.md.
const (
	MutualExclusion Property = "mutual-exclusion"
	LiveExclusion   Property = "live-exclusion"
	NoLostUpdate    Property = "no-lost-update"
	Linearizable    Property = "linearizable"
	Ownership       Property = "ownership"
	TokenOrder      Property = "token-order"
	FIFO            Property = "fifo"
	Progress        Property = "progress"
	NoOrphans       Property = "no-orphans"
	Unique          Property = "unique"
	Ordered         Property = "ordered"
	AtomicView      Property = "atomic-view"
	MonotonicView   Property = "monotonic-view"
	Convergence     Property = "convergence"
	OneOwner        Property = "one-owner"
	ExactlyOnce     Property = "exactly-once"
	AllOrNothing    Property = "all-or-nothing"
)

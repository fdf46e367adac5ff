package kernel

// Go requires NEON of every arm64 processor.
func vectorPaths() []*path { return []*path{&neon} }

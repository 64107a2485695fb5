package rig

// Opener is the shell line that opens the latch.
func (l Latch) Opener() string { return ": > '" + l.dir + "/open'" }

//go:build !linux || portable

package workspace

// watcher watches nothing here, so every reading is a scan. kqueue would cost a
// descriptor for each file.
type watcher struct{}

func newWatcher() *watcher      { return &watcher{} }
func (*watcher) newFeed() *feed { return &feed{} }
func (*watcher) flush()         {}
func (*watcher) close() error   { return nil }

type feed struct{}

func (*feed) watch(int, string, string) {}
func (*feed) beginScan()                {}
func (*feed) endScan()                  {}
func (*feed) live() bool                { return false }
func (*feed) ready() <-chan struct{}    { return nil }
func (*feed) take() ([]event, bool)     { return nil, false }
func (*feed) close()                    {}

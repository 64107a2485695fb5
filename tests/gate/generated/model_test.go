package generated

import (
	"maps"
	"slices"
	"strings"
)

// The model imports nothing of Rouse. It knows what each thing means, where the
// gate sees only bytes.

const (
	applicable = "applicable"
	advisory   = "advisory"
	discard    = "discard"
)

type file struct {
	content    string
	exec, link bool
}

// value is a session value: what it means, and how it is spelled.
type value struct{ meaning, text string }

// world is the whole state at one moment.
type world struct {
	// files are the project's own. litter is what a person would not count as a
	// part of it: ignored files, caches, the job's output.
	files, litter map[string]file
	head          map[string]file
	branch        string
	// gitWrites counts the commands that have changed .git.
	gitWrites int
	keys      map[string]value
	clears    int
	prompts   int
	fare      string
	wanted    bool
	// newerKeys and appliedTo list what the session's later tasks have done.
	newerKeys, appliedTo []string

	// The rest changes nothing that a result could be about, but misleads the gate.
	misread     []string
	probeDown   bool
	probeNoise  string
	checkBroken bool
}

func (w world) clone() world {
	w.files, w.litter, w.head, w.keys = maps.Clone(w.files), maps.Clone(w.litter), maps.Clone(w.head), maps.Clone(w.keys)
	w.newerKeys, w.appliedTo, w.misread = slices.Clone(w.newerKeys), slices.Clone(w.appliedTo), slices.Clone(w.misread)
	return w
}

// contract is what the author of a task asked for.
type contract struct {
	noWorkspace, watchSrc bool
	depends, requires     []string
	probe, onlyIf, apply  bool
	key, target, maxAge   string
}

func (c contract) covers(path string) bool {
	return !c.noWorkspace && (!c.watchSrc || strings.HasPrefix(path, "src/"))
}

// writesTo lists what an apply under this contract writes to.
func (c contract) writesTo(w world) []string {
	if c.target != "" {
		return []string{c.target}
	}
	var targets []string
	for _, key := range slices.Concat(c.depends, c.requires) {
		targets = append(targets, w.keys[key].meaning)
	}
	if targets == nil {
		return []string{"the session"}
	}
	return targets
}

// truth is the right verdict in the last state, for a job that ended in history[end].
func truth(c contract, history []world, end int) string {
	if end < len(history)-1 && c.apply {
		// What has been applied, or never can be, is settled.
		if delivered := truth(c, history[:end+1], end); delivered != advisory {
			return delivered
		}
	}
	asked, now := history[0], history[len(history)-1]
	moved := func(key string) bool { return asked.keys[key].meaning != now.keys[key].meaning }
	declared := len(c.depends)+len(c.requires) > 0 || c.probe || c.onlyIf || c.key != "" || c.maxAge != ""
	switch {
	case slices.ContainsFunc(c.requires, moved), c.onlyIf && !now.wanted, slices.Contains(now.newerKeys, c.key):
		return discard
	case filesMoved(c, history[:end+1], now), slices.ContainsFunc(c.depends, moved), c.probe && asked.fare != now.fare, asked.clears != now.clears, c.maxAge == expired:
		return advisory
	case !c.apply:
		return applicable
	case asked.branch != now.branch, asked.prompts != now.prompts, c.noWorkspace && !declared:
		return advisory
	case slices.ContainsFunc(c.writesTo(asked), func(target string) bool { return slices.Contains(now.appliedTo, target) }):
		return advisory
	}
	return applicable
}

// filesMoved reports whether a file is new at the run's end or now, or whether
// one of the first differed during the run or differs now.
func filesMoved(c contract, run []world, now world) bool {
	asked := run[0].files
	for _, w := range []world{run[len(run)-1], now} {
		for path := range w.files {
			if _, was := asked[path]; !was && c.covers(path) {
				return true
			}
		}
	}
	for path, was := range asked {
		differs := func(w world) bool { return w.files[path] != was }
		if c.covers(path) && (differs(now) || slices.ContainsFunc(run, differs)) {
			return true
		}
	}
	return false
}

// hashEverything is the baseline that holds a result back when any byte of the
// directory, the session or the outside sources differs at delivery.
func hashEverything(history []world) string {
	a, b := history[0], history[len(history)-1]
	same := maps.Equal(a.files, b.files) && maps.Equal(a.litter, b.litter) && maps.Equal(a.keys, b.keys) &&
		a.gitWrites == b.gitWrites && a.clears == b.clears && a.prompts == b.prompts && len(b.newerKeys)+len(b.appliedTo) == 0 &&
		a.fare == b.fare && a.wanted == b.wanted && a.probeDown == b.probeDown && a.probeNoise == b.probeNoise && a.checkBroken == b.checkBroken
	if same {
		return applicable
	}
	return advisory
}

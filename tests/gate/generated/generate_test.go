package generated

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
)

const (
	// expired is an age limit that has passed by the time any job ends.
	expired = "1ms"
	// hardPerThousand is how often a case that is known to fool the gate is drawn.
	hardPerThousand = 7
	severalPercent  = 30
	// laterPercent is how often the state also changes between the job's end and the reading.
	laterPercent = 40
)

// template is the repository that each scenario starts from a copy of.
const template = `
mkdir src docs build
echo a >src/a.go; echo b >src/b.go; echo c >'src/c d.go'; echo guide >docs/guide.md; echo run >run.sh; echo build/ >.gitignore
ln -s a.go src/current
git init -q -b main --template=; git add -A; git commit -qm start
git switch -qc feature; echo feature >src/a.go; git commit -qam feature; git switch -q main
echo notes >src/notes.txt`

const (
	copyTemplate = `cp -RP "$ROUSE_EVAL_DIR/template/." .; git update-index -q --refresh; echo 100 >../fare; touch ../wanted`
	probeLine    = `cat ../fare`
	onlyIfLine   = `test ! -e ../broken || { echo 'Traceback (most recent call last):' >&2; exit 1; }; test -e ../wanted`
	applyLine    = `echo "$ROUSE_TASK" >>../applied`
)

func firstWorld() world {
	head := map[string]file{
		"src/a.go": {content: "a"}, "src/b.go": {content: "b"}, "src/c d.go": {content: "c"}, "docs/guide.md": {content: "guide"},
		"run.sh": {content: "run"}, "src/current": {content: "a.go", link: true},
	}
	w := world{head: head, files: maps.Clone(head), litter: map[string]file{}, branch: "main", fare: "100", wanted: true, keys: map[string]value{
		"doc": {"report.md", "report.md"}, "goal": {"ship", "ship"}, "scroll": {"0", "0"}, "filters": filters(0, false),
	}}
	w.files["src/notes.txt"] = file{content: "notes"}
	return w
}

// filters differ only past the precision of a float.
func filters(n int, reordered bool) value {
	id := 9007199254740992 + n
	if reordered {
		return value{fmt.Sprint("filters ", n), fmt.Sprintf(`{ "to": ["OSL"],  "id": %d }`, id)}
	}
	return value{fmt.Sprint("filters ", n), fmt.Sprintf(`{"id":%d,"to":["OSL"]}`, id)}
}

// step is one step of a scenario file.
type step map[string]any

// scenario is built by changes, each of which acts on the model and notes the
// real command that does the same.
type scenario struct {
	rand     *rand.Rand
	name     string
	kind     string
	contract contract
	world
	history      []world
	setup, steps []step
	// laterSteps is how many of the steps come after the job's end.
	laterSteps int
	// applies lists the other tasks that have applied a result.
	applies []otherTask
	serial  int
}

type otherTask struct {
	contract contract
	asked    world
	// at is the place in the history from which its result has been applied.
	at int
}

func (s *scenario) percent(n int) bool { return s.rand.IntN(100) < n }

func pick[T any](s *scenario, from ...T) T { return from[s.rand.IntN(len(from))] }

// fresh returns a number that the scenario has not used.
func (s *scenario) fresh() int { s.serial++; return s.serial }

// did notes a step, and the state after it.
func (s *scenario) did(st step) {
	s.steps, s.history = append(s.steps, st), append(s.history, s.clone())
}

func (s *scenario) sh(format string, args ...any) { s.did(step{"sh": fmt.Sprintf(format, args...)}) }

func (s *scenario) git(format string, args ...any) {
	s.gitWrites++
	s.sh("git "+format, args...)
}

func (s *scenario) randomContract() contract {
	c := contract{probe: s.percent(25), onlyIf: s.percent(25), apply: s.percent(40)}
	switch n := s.rand.IntN(100); {
	case n < 20:
		c.noWorkspace = true
	case n < 40:
		c.watchSrc = true
	}
	for _, key := range []string{"doc", "filters", "goal"} {
		switch n := s.rand.IntN(100); {
		case n < 30:
			c.depends = append(c.depends, key)
		case n < 45:
			c.requires = append(c.requires, key)
		}
	}
	if s.percent(25) {
		c.key = "search"
	}
	if s.percent(10) {
		c.maxAge = pick(s, "1h", "1h", expired)
	}
	if c.apply && s.percent(30) {
		c.target = "panel"
	}
	return c
}

// begin makes a scenario's first state. The same seed and number give the same one.
func begin(seed uint64, number int) *scenario {
	s := &scenario{rand: rand.New(rand.NewPCG(seed, uint64(number))), name: fmt.Sprintf("seed %d number %d", seed, number), world: firstWorld()}
	s.sh("%s", copyTemplate)
	keys := map[string]string{}
	for key, v := range s.keys {
		keys[key] = v.text
	}
	s.did(step{"set": keys})
	return s
}

func generate(seed uint64, number int) *scenario {
	s := begin(seed, number)
	s.contract = s.randomContract()
	if s.percent(50) {
		edit(s)
	}
	if s.rand.IntN(1000) < hardPerThousand {
		s.kind = "known hard cases"
		pick(s, hardCases...)(s)
		return s
	}
	s.dispatch()
	s.change(groups)
	if s.percent(laterPercent) {
		during, later := len(s.steps), groups
		if !s.contract.apply || s.delivered() != advisory {
			// Only a held result keeps the environment in which a probe can run again.
			later = slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return g.name == probeGroup })
		}
		s.change(later)
		s.laterSteps, s.kind = len(s.steps)-during, "changes after the end too"
	}
	return s
}

// change makes one change, or several.
func (s *scenario) change(from []group) {
	count := 1
	if s.percent(severalPercent) {
		count = 2 + s.rand.IntN(3)
	}
	for done := 0; done < count; {
		group := pick(s, from...)
		// A change that does not fit the state does nothing, and another is drawn.
		before := len(s.steps)
		if pick(s, group.changes...)(s); len(s.steps) > before {
			s.kind = group.name
			done++
		}
	}
	if count > 1 {
		s.kind = "several changes"
	}
}

// end is the place in the history at which the job ends.
func (s *scenario) end() int { return len(s.history) - 1 - s.laterSteps }

// delivered is the right verdict at the job's end.
func (s *scenario) delivered() string { return truth(s.contract, s.history[:s.end()+1], s.end()) }

// dispatch ends the set-up.
func (s *scenario) dispatch() {
	s.setup, s.steps, s.history = s.steps, nil, []world{s.clone()}
}

func (s *scenario) regularFile() string {
	return pick(s, slices.DeleteFunc(slices.Sorted(maps.Keys(s.files)), func(path string) bool { return s.files[path].link })...)
}

func (c contract) flags() step {
	flags := step{
		"no-workspace": c.noWorkspace, "output": "src/out", "depends": c.depends, "requires": c.requires,
		"key": c.key, "target": c.target,
	}
	for name, on := range map[[2]string]bool{
		{"watch", "src"}: c.watchSrc, {"probe", probeLine}: c.probe, {"only-if", onlyIfLine}: c.onlyIf,
		{"apply", applyLine}: c.apply, {"max-age", c.maxAge}: c.maxAge != "",
	} {
		if on {
			flags[name[0]] = name[1]
		}
	}
	return flags
}

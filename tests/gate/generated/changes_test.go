package generated

import (
	"fmt"
	"maps"
	"path"
	"slices"
)

type change func(*scenario)

type group struct {
	name    string
	changes []change
}

const probeGroup = "probe or condition"

// groups are drawn with equal weight, and so is each change within one.
var groups = []group{
	{"edit, add or delete", []change{edit, edit, add, remove, rename, makeExecutable, repoint}},
	{"same bytes", []change{touch, saveSameBytes, commit, tag}},
	{"commit, switch or merge", []change{commitEdit, switchToNewBranch, switchToFeature, mergeFeature}},
	{"changed and restored", []change{stashAndPop, editAndCheckOut}},
	{"ignored files and output", []change{litter}},
	{"session value", []change{setKey, setKey, unsetKey}},
	{"scroll or same value", []change{scroll, respell, thereAndBack}},
	{"clear or prompt", []change{clearConversation, prompt}},
	{probeGroup, []change{changeFare, dropReason}},
	{"another task", []change{newerTask, otherApply}},
}

func (s *scenario) write(name string) {
	f := s.files[name]
	f.content = fmt.Sprint(s.fresh())
	s.files[name] = f
	s.sh("echo %s >'%s'", f.content, name)
}

func edit(s *scenario) { s.write(s.regularFile()) }

func add(s *scenario) { s.write(fmt.Sprintf("%s/new%d.txt", pick(s, "src", "docs"), s.fresh())) }

func remove(s *scenario) {
	name := s.regularFile()
	delete(s.files, name)
	s.sh("rm '%s'", name)
}

func rename(s *scenario) {
	from := s.regularFile()
	to := fmt.Sprint(from, s.fresh())
	s.files[to] = s.files[from]
	delete(s.files, from)
	s.sh("mv '%s' '%s'", from, to)
}

func makeExecutable(s *scenario) {
	name := s.regularFile()
	s.files[name] = file{content: s.files[name].content, exec: true}
	s.sh("chmod +x '%s'", name)
}

func repoint(s *scenario) {
	target := fmt.Sprint("elsewhere", s.fresh())
	s.files["src/current"] = file{content: target, link: true}
	s.sh("ln -sfn %s src/current", target)
}

func touch(s *scenario) { s.sh("touch '%s'", s.regularFile()) }

func saveSameBytes(s *scenario) {
	name := s.regularFile()
	s.sh(pick(s, "cp -p '%[1]s' '%[1]s.tmp'; mv '%[1]s.tmp' '%[1]s'", "cat '%[1]s' >../copy; cat ../copy >'%[1]s'"), name)
}

func commit(s *scenario) {
	for name := range s.head {
		if f, kept := s.files[name]; kept {
			s.head[name] = f
		} else {
			delete(s.head, name)
		}
	}
	s.git("commit -qam work --allow-empty")
}

func tag(s *scenario) { s.git("tag v%d; git pack-refs --all", s.fresh()) }

func commitEdit(s *scenario) {
	edit(s)
	commit(s)
}

func switchToNewBranch(s *scenario) {
	s.branch = fmt.Sprint("topic", s.fresh())
	s.git("switch -qc %s", s.branch)
}

// toFeature is possible while git has not moved, and the one file that differs is clean.
func (s *scenario) toFeature() bool {
	if s.gitWrites > 0 || s.files["src/a.go"] != s.head["src/a.go"] {
		return false
	}
	s.files["src/a.go"], s.head["src/a.go"] = file{content: "feature"}, file{content: "feature"}
	return true
}

func switchToFeature(s *scenario) {
	if s.toFeature() {
		s.branch = "feature"
		s.git("switch -q feature")
	}
}

func mergeFeature(s *scenario) {
	if s.toFeature() {
		s.git("merge -q --ff-only feature")
	}
}

func stashAndPop(s *scenario) {
	dirty := maps.Clone(s.files)
	if maps.Copy(s.files, s.head); maps.Equal(s.files, dirty) {
		return
	}
	s.git("stash -q")
	s.files = dirty
	s.git("stash pop -q")
}

func editAndCheckOut(s *scenario) {
	name := s.regularFile()
	if committed, tracked := s.head[name]; tracked {
		s.write(name)
		s.files[name] = committed
		s.git("checkout -q -- '%s'", name)
	}
}

func litter(s *scenario) {
	name := pick(s, "build/app", ".coverage", "src/__pycache__/a.pyc", "src/.a.go.swp", "src/out/result.json")
	s.litter[name] = file{content: fmt.Sprint(s.fresh())}
	s.sh("mkdir -p %s; echo %s >%s", path.Dir(name), s.litter[name].content, name)
}

func (s *scenario) set(key string, v value) {
	s.keys[key] = v
	s.did(step{"set": map[string]string{key: v.text}})
}

func (s *scenario) plain(prefix string) value {
	text := fmt.Sprint(prefix, s.fresh())
	return value{text, text}
}

func setKey(s *scenario) {
	if key := pick(s, "doc", "goal", "filters"); key == "filters" {
		s.set(key, filters(s.fresh(), false))
	} else {
		s.set(key, s.plain(key))
	}
}

func unsetKey(s *scenario) {
	key := pick(s, "doc", "goal", "filters")
	delete(s.keys, key)
	s.did(step{"unset": key})
}

func scroll(s *scenario) { s.set("scroll", s.plain("line")) }

func respell(s *scenario) { s.set("filters", filters(0, true)) }

func thereAndBack(s *scenario) {
	key := pick(s, "doc", "goal")
	if was, set := s.keys[key]; set {
		s.set(key, s.plain(key))
		s.set(key, was)
	}
}

func clearConversation(s *scenario) {
	s.clears++
	s.did(step{"clear": true})
}

func prompt(s *scenario) {
	s.prompts++
	s.did(step{"prompt": true})
}

func changeFare(s *scenario) {
	s.fare = pick(s, "100", fmt.Sprint(200+s.fresh()))
	s.sh("echo %s >../fare", s.fare)
}

func dropReason(s *scenario) {
	s.wanted = false
	s.sh("rm -f ../wanted")
}

func (s *scenario) runToItsEnd(flags step) {
	name := fmt.Sprint("other", s.fresh())
	s.did(step{"run": flags, "name": name})
	s.did(step{"finish": name})
}

func newerTask(s *scenario) {
	flags := step{"no-workspace": true, "key": pick(s, "search", "search", "unrelated")}
	if s.percent(25) {
		flags["session"] = "someone-else"
	} else {
		s.newerKeys = append(s.newerKeys, flags["key"].(string))
	}
	s.runToItsEnd(flags)
}

func otherApply(s *scenario) {
	other := pick(s, contract{}, contract{target: "panel"}, contract{depends: []string{"doc"}}, contract{depends: []string{"filters", "goal"}})
	other.apply = true
	if slices.ContainsFunc(other.depends, func(key string) bool { _, set := s.keys[key]; return !set }) {
		return
	}
	s.appliedTo = append(s.appliedTo, other.writesTo(s.world)...)
	s.applies = append(s.applies, otherTask{other, s.clone(), len(s.history)})
	flags := other.flags()
	flags["apply"] = "true"
	s.runToItsEnd(flags)
}

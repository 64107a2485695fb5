package eval

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/yamlfile"
)

// Load reads scenario files. Its error names each fault with its line.
func Load(paths []string) (suites []Suite, faults error) {
	for _, path := range paths {
		var parsed []Suite
		data, err := readFile(path)
		if err == nil {
			parsed, err = parse(path, data)
		}
		suites, faults = append(suites, parsed...), errors.Join(faults, err)
	}
	return suites, faults
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return yamlfile.Read(file, maxFileBytes)
}

// documents returns the root of each YAML document that is not empty.
func documents(from *source, data []byte) ([]node, error) {
	values, err := yamlfile.Documents(from.file, data)
	var roots []node
	for _, value := range values {
		roots = append(roots, node{source: from}.child("the file", value.Line, value))
	}
	return roots, err
}

func parse(path string, data []byte) ([]Suite, error) {
	from := &source{file: path}
	roots, err := documents(from, data)
	if err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("%s is empty: list scenarios under `scenarios:`", path)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	var suites []Suite
	for _, root := range roots {
		fields := root.fields("kinds", "setup", "run", "scenarios")
		suite := Suite{dir: dir, kinds: readKinds(fields["kinds"], dir), kindsAt: Place{File: path, Line: fields["kinds"].line}}
		shared := parser{setup: fields["setup"], run: fields["run"].entries()}
		for _, item := range fields["scenarios"].list(maxScenarios) {
			suite.scenarios = append(suite.scenarios, shared.scenario(item))
		}
		if len(suite.scenarios) == 0 && len(from.faults) == 0 {
			root.fault("there are no scenarios: list some under `scenarios:`")
		}
		suites = append(suites, suite)
	}
	return suites, from.err()
}

// parser reads one scenario, on top of what its file shares.
type parser struct {
	setup node
	run   map[string]node
	// names lists the tasks so far, and running those not yet finished.
	names, running []string
}

func (p parser) scenario(n node) Scenario {
	n.key = "a scenario"
	fields := n.fields("name", "type", "setup", "run", "change", "later", "expect", "check")
	s := Scenario{Place: n.place(), Name: oneLine(fields["name"].text())}
	s.Type = cmp.Or(oneLine(fields["type"].text()), s.Name)
	for _, key := range []string{"name", "expect"} {
		if fields[key].empty() {
			n.fault("this scenario has no %s: add one", key)
		}
	}
	s.steps = slices.Concat(p.steps(p.setup), p.steps(fields["setup"]))
	main := p.dispatch(n, mainTask, fields)
	s.steps = append(s.steps, step{Place: n.place(), dispatch: main})
	for _, key := range []string{"change", "later"} {
		s.steps = append(s.steps, p.steps(fields[key])...)
		for _, name := range p.running {
			s.steps = append(s.steps, step{Place: n.place(), finish: []string{name}})
		}
		p.running = nil
	}
	if len(fields["later"].list(maxItems)) > 0 {
		s.steps, main.expect = append(s.steps, step{Place: n.place(), read: main.expect}), nil
	}
	for _, check := range fields["check"].list(maxItems) {
		s.checks = append(s.checks, step{Place: check.place(), shell: check.required()})
	}
	return s
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

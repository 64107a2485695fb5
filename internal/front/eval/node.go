package eval

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxFaults keeps a file in another format from filling the screen.
const maxFaults = 20

// source is a file being read. It gathers faults, so that one run names them all.
type source struct {
	file   string
	faults []string
}

func (s *source) err() error {
	if len(s.faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(s.faults, "\n"))
}

// node is a YAML value that knows its key and its line. Its zero value is a key
// that was not given.
type node struct {
	source *source
	key    string
	line   int
	value  *yaml.Node
}

func (n node) child(key string, line int, value *yaml.Node) node {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	return node{source: n.source, key: key, line: line, value: value}
}

func (n node) place() Place { return Place{File: n.source.file, Line: n.line} }

func (n node) empty() bool { return n.value == nil || n.value.ShortTag() == "!!null" }

func (n node) is(kind yaml.Kind) bool { return !n.empty() && n.value.Kind == kind }

func (n node) fault(format string, args ...any) {
	fault := fmt.Sprintf("%s: %s", n.place(), fmt.Sprintf(format, args...))
	if s := n.source; len(s.faults) < maxFaults && !slices.Contains(s.faults, fault) {
		s.faults = append(s.faults, fault)
	}
}

// text returns a value as it was typed, so that 007 and 1.10 stay as they are.
func (n node) text() string {
	switch {
	case n.empty():
		return ""
	case !n.is(yaml.ScalarNode):
		n.fault("%s must be text: put it in quotes if it holds ': ' or starts with a bracket", n.key)
		return ""
	}
	return n.value.Value
}

// required is text for a value that must say something.
func (n node) required() string {
	text := n.text()
	if strings.TrimSpace(text) == "" && (n.empty() || n.is(yaml.ScalarNode)) {
		n.fault("%s is empty: give it a value, or drop it", n.key)
	}
	return text
}

// list takes a single value for a list of one.
func (n node) list(limit int) []node {
	switch {
	case n.empty():
		return nil
	case !n.is(yaml.SequenceNode):
		return []node{n}
	case len(n.value.Content) > limit:
		n.fault("%s has %d entries, over the limit of %d: split it", n.key, len(n.value.Content), limit)
		return nil
	}
	items := make([]node, len(n.value.Content))
	for i, item := range n.value.Content {
		items[i] = n.child(n.key, item.Line, item)
	}
	return items
}

func (n node) texts() []string {
	var texts []string
	for _, item := range n.list(maxItems) {
		texts = append(texts, item.required())
	}
	return texts
}

// entries returns a map's values by key, with YAML's merges done.
func (n node) entries() map[string]node {
	entries := map[string]node{}
	var values map[string]yaml.Node
	switch {
	case n.empty():
	case !n.is(yaml.MappingNode):
		n.fault("%s must be a map, written as `key: value` lines", n.key)
	case len(n.value.Content) > 2*maxItems:
		n.fault("%s has over %d keys: drop some", n.key, maxItems)
	default:
		if err := n.value.Decode(&values); err != nil {
			n.fault("%s: %s", n.key, strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:")), " "))
		}
	}
	for key, value := range values {
		line := value.Line
		for pair := range slices.Chunk(n.value.Content, 2) {
			if pair[0].Value == key {
				line = pair[0].Line
			}
		}
		entries[key] = n.child(key, line, &value)
	}
	return entries
}

// fields is entries for a map that may have only these keys.
func (n node) fields(known ...string) map[string]node {
	fields := n.entries()
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, key) {
			fields[key].fault("unknown key %.60q in %s: use one of %s", key, n.key, strings.Join(known, ", "))
		}
	}
	return fields
}

// oneOf returns a value that must be one of a few words.
func oneOf[T ~string](n node, allowed ...T) T {
	value := T(strings.ToLower(strings.TrimSpace(n.text())))
	if !slices.Contains(allowed, value) {
		n.fault("%s is %.40q: use one of %v", n.key, value, allowed)
	}
	return value
}

package program

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These go around a stage of a pipeline, and turn the status 141 that SIGPIPE gives
// into 0. A trap does it, since `||` would switch `set -e` off inside the stage.
// Bash 3.2, which macOS ships, runs the trap only if the stage is in parentheses.
// The redirections keep the additions out of what `set -x` prints.
const (
	stageOpening = ` ( { trap '{ exit $(($? == 141 ? 0 : $?)); } 2>/dev/null' EXIT; } 2>/dev/null; ( `
	stageClosing = ` ); ) `
)

// Pipefail is Shell for a line that fails if any stage of a pipeline does. A stage
// that SIGPIPE ended has not failed: the next one, such as head, had read enough.
func (e Env) Pipefail(line string) []string { return e.Shell(forgiveSIGPIPE(line), "-o", "pipefail") }

// forgiveSIGPIPE changes each pipeline, and not only the line's exit code, because
// `a | head && b` has to go on to b. A line that does not parse is left to the shell.
func forgiveSIGPIPE(line string) string {
	if !strings.Contains(line, "|") {
		return line
	}
	script, err := parseShell(line)
	if err != nil {
		return line
	}
	type insertion struct {
		at   uint
		text string
	}
	var insertions []insertion
	for node := range syntax.Preorder(script) {
		pipe := asPipe(node)
		if pipe == nil {
			continue
		}
		stage := pipe.X
		if earlier := asPipe(stage.Cmd); earlier != nil {
			stage = earlier.Y
		}
		if !readsShellState(stage) {
			insertions = append(insertions, insertion{startOf(stage), stageOpening}, insertion{pipe.OpPos.Offset(), stageClosing})
		}
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	var changed strings.Builder
	var copied uint
	for _, next := range insertions {
		changed.WriteString(line[copied:next.at] + next.text)
		copied = next.at
	}
	changed.WriteString(line[copied:])
	if _, err := parseShell(changed.String()); err != nil || changed.Len() > maxArgumentBytes {
		return line
	}
	return changed.String()
}

// maxArgumentBytes is the most that Linux takes in one argument.
const maxArgumentBytes = 128<<10 - 1

func parseShell(line string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(line), "")
}

func asPipe(node syntax.Node) *syntax.BinaryCmd {
	if pair, ok := node.(*syntax.BinaryCmd); ok && (pair.Op == syntax.Pipe || pair.Op == syntax.PipeAll) {
		return pair
	}
	return nil
}

// startOf is where a stage begins, past any `!`, which belongs to the whole pipeline.
func startOf(stage *syntax.Stmt) uint {
	var starts []uint
	if stage.Cmd != nil {
		starts = append(starts, stage.Cmd.Pos().Offset())
	}
	for _, redirect := range stage.Redirs {
		starts = append(starts, redirect.Pos().Offset())
	}
	if len(starts) == 0 {
		return stage.Pos().Offset()
	}
	return slices.Min(starts)
}

// readsShellState reports a stage whose meaning the additions would change, as in
// `jobs -p | xargs kill` or `echo $? | tee status`. Such a stage is left as it is.
func readsShellState(stage *syntax.Stmt) bool {
	for node := range syntax.Preorder(stage) {
		if use, ok := node.(*syntax.ParamExp); ok && use.Param != nil && slices.Contains([]string{"?", "_", "PIPESTATUS"}, use.Param.Value) {
			return true
		}
	}
	call, ok := stage.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && (call.Args[0].Lit() == "jobs" || call.Args[0].Lit() == "trap")
}

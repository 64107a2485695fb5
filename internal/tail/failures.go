package tail

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

const (
	maxFailures     = 5
	maxFailureBytes = 200
	// Failures are looked for in this much of the log's start and end.
	failureHead = 64 << 10
	failureEnd  = 192 << 10
	// These bound the drawing of lines that may be failures.
	maxCandidates     = 400
	maxCandidateBytes = 4 << 10
)

// findFailures returns the first distinct failure lines, cleaned: enough of them
// to leave maxFailures once those that the tail shows are taken away.
func findFailures(log io.ReaderAt, size int64, m *Masker) ([]string, error) {
	text, err := headAndEnd(log, size)
	if err != nil {
		return nil, err
	}
	var found []string
	drawn, previous := 0, ""
	for line := range strings.Lines(text) {
		if len(line) < len("FAIL x") || len(line) > maxCandidateBytes || line == previous || !mayBeFailure(line) {
			continue
		}
		previous = line
		line = strings.TrimSpace(m.Clean(line))
		if isFailure(line) && !strings.Contains(line, "\n") && !slices.Contains(found, line) {
			found = append(found, line)
		}
		if drawn++; drawn == maxCandidates || len(found) == maxFailures+maxLines {
			break
		}
	}
	return found, nil
}

// headAndEnd leaves out the lines that its cuts go through, as they may hold part of a secret.
func headAndEnd(log io.ReaderAt, size int64) (string, error) {
	buffer := make([]byte, min(size, failureHead+failureEnd))
	if size == int64(len(buffer)) {
		all, err := readAt(log, buffer, 0)
		return string(all), err
	}
	head, err := readAt(log, buffer[:failureHead], 0)
	if err != nil {
		return "", err
	}
	end, err := readAt(log, buffer[failureHead:], size-failureEnd)
	_, end, _ = bytes.Cut(end, []byte{'\n'})
	return string(head[:bytes.LastIndexByte(head, '\n')+1]) + string(end), err
}

// mayBeFailure spares most lines from being drawn.
func mayBeFailure(line string) bool {
	if strings.IndexByte(line, escape) < 0 && strings.IndexByte(line, '\r') < 0 {
		return isFailure(strings.TrimSpace(line))
	}
	return containsAny(line, "FAIL", "ERR", "rror", "panic", "fatal", "Traceback", "Exception", "not ok", "●", "***", "E   ")
}

// isFailure knows how common test runners, compilers and runtimes name a failure.
func isFailure(line string) bool {
	if line == "" {
		return false
	}
	var starts bool
	switch line[0] {
	case '-':
		starts = hasAnyPrefix(line, "--- FAIL")
	case 'E':
		starts = hasAnyPrefix(line, "E   ", "ERROR ", "ERROR:", "Error:", "Exception:", "Exception in thread")
	case 'F':
		starts = hasAnyPrefix(line, "FAIL ", "FAIL\t", "FAIL:", "FAILED ", "FAILED:", "FAILURE:")
	case 'T':
		starts = hasAnyPrefix(line, "Traceback (")
	case 'e':
		starts = hasAnyPrefix(line, "error:", "error[", "error TS")
	case 'f':
		starts = hasAnyPrefix(line, "fatal:", "fatal error:")
	case 'm':
		starts = hasAnyPrefix(line, "make: ***")
	case 'n':
		starts = hasAnyPrefix(line, "npm ERR!", "npm error ") || hasAnyPrefix(line, "not ok ") && !containsAny(line, "# TODO", "# SKIP")
	case 'p':
		starts = hasAnyPrefix(line, "panic:")
	case 't':
		starts = hasAnyPrefix(line, "thread '") && strings.Contains(line, " panicked at ")
	case "●"[0]:
		starts = hasAnyPrefix(line, "● ") && line != "● Console"
	}
	if starts || strings.IndexByte(line, 'F') >= 0 && hasFailedVerdict(line) {
		return true
	}
	if !strings.Contains(line, "rror") {
		return false
	}
	word, _, _ := strings.Cut(line, " ")
	// An indented "x_test.go:12: error: …" is a log line of a Go test, which may well pass.
	return strings.HasSuffix(word, "Error:") ||
		!strings.Contains(word, "_test.go:") && containsAny(line, ": error:", ": fatal error:", ": error TS", " - error TS")
}

// hasFailedVerdict accepts "test x ... FAILED", but not "0 FAILED".
func hasFailedVerdict(line string) bool {
	before, after, ok := strings.Cut(line, " FAILED")
	return ok && before != "0" && !strings.HasSuffix(before, " 0") &&
		(after == "" || hasAnyPrefix(strings.TrimLeft(after, " "), "[", "("))
}

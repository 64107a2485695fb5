package secret

import (
	"bytes"
	"io"
	"slices"
)

// maxHeld is the most that a Writer holds back while it waits for a line's end.
const maxHeld = 1 << 20

// Writer decodes and masks a stream, and leaves all else in it as it is. It passes on whole
// lines only, so that no secret is split between two writes.
type Writer struct {
	held []byte
	emit func(lines string) error
}

// Writer returns a Writer onto w, which remembers the values that it recognises. Flush it at the end.
func (m *Masker) Writer(w io.Writer) *Writer {
	var recogniser Recogniser
	learnt := newIndex()
	m = m.with(nil)
	m.known = append(m.known, learnt)
	return &Writer{emit: func(lines string) error {
		lines = m.format.Decode(lines)
		for _, secret := range recogniser.read(lines) {
			learnt.add(secret)
		}
		_, err := io.WriteString(w, m.Mask(lines))
		return err
	}}
}

// Write implements io.Writer.
func (w *Writer) Write(p []byte) (int, error) {
	w.held = append(w.held, p...)
	end := w.safeEnd()
	if end == 0 {
		return len(p), nil
	}
	err := w.emit(string(w.held[:end]))
	w.held = slices.Delete(w.held, 0, end)
	return len(p), err
}

func (w *Writer) safeEnd() int {
	if len(w.held) > maxHeld {
		if end := bytes.LastIndexAny(w.held, "\n\r \t\","); end >= 0 {
			return end + 1
		}
		return len(w.held)
	}
	return WholeLines(w.held)
}

// WholeLines returns the length of the longest start of data that can be masked on its own.
func WholeLines(data []byte) int {
	end := bytes.LastIndexAny(data, "\n\r") + 1
	if !bytes.Contains(data[:end], []byte("PRIVATE KEY")) {
		return end
	}
	// A private key is known by its first line, so its lines go together.
	open := max(0, bytes.LastIndex(data[:end], []byte("-----END")))
	if before, rest, _ := bytes.Cut(data[open:end], []byte("-----BEGIN")); bytes.Contains(rest, []byte("PRIVATE KEY")) {
		return bytes.LastIndexByte(data[:open+len(before)], '\n') + 1
	}
	return end
}

// Flush passes on what is held back.
func (w *Writer) Flush() error {
	rest := string(w.held)
	w.held = nil
	return w.emit(rest)
}

// InLog returns those of the secrets that a log holds once it is decoded, in any form that a Masker knows.
func InLog(log io.Reader, secrets []string, format Format) ([]string, error) {
	var found []string
	seen, all := map[string]bool{}, indexOf(format.withDecoded(secrets))
	w := &Writer{emit: func(lines string) error {
		all.search(withoutColour(format.Decode(lines)), func(_, _ int, secret string) {
			if !seen[secret] {
				seen[secret], found = true, append(found, secret)
			}
		})
		return nil
	}}
	if _, err := io.Copy(w, log); err != nil {
		return nil, err
	}
	err := w.Flush()
	return found, err
}

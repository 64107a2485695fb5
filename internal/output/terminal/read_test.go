package terminal_test

import (
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/tests/sample"
)

func tailOf(t *testing.T, log string, secrets ...string) string {
	t.Helper()
	text, err := terminal.Read(strings.NewReader(log), int64(len(log)), secret.NewMasker(secrets))
	require.NoError(t, err)
	requireShowable(t, text)
	require.LessOrEqual(t, len(text), terminal.MaxBytes)
	require.Less(t, strings.Count(text, "\n"), terminal.MaxLines)
	require.False(t, strings.HasSuffix(text, "\n"))
	return text
}

func requireShowable(t *testing.T, text string) {
	t.Helper()
	require.True(t, utf8.ValidString(text), "%q", text)
	require.False(t, strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && terminal.Invisible(r) }), "%q", text)
}

const (
	lineFrame  = "\r\x1b[32mstep %d\x1b[0m [==========>          ]"
	blockFrame = "\x1b[2A\x1b[2Klayer a %[1]d\n\x1b[2Klayer b %[1]d\n"
	passing    = "ok  \texample.com/project/errors_test%d\t0.012s\n"
)

func TestReadShowsWhatATerminalWould(t *testing.T) {
	for name, c := range map[string]struct{ log, want string }{
		"no output":          {"", ""},
		"only blanks":        {"\n \n\x1b[0m\n", ""},
		"no final newline":   {"a\nb", "a\nb"},
		"CRLF":               {"a\r\nb\r\r\n", "a\nb"},
		"colour":             {"\x1b[1;38:2::1:2:3mred\x1b(B\x1b[m\n", "red"},
		"link and title":     {"\x1b]0;title\a\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "link"},
		"overwrite":          {"12345\rab", "ab345"},
		"erase line":         {"12345\r\x1b[Kab\n12345\x1b[2K\x1b[Gc\n123\b\b\x1b[1K", "ab\nc\n  3"},
		"backspace":          {"wait |\b/\b-\bok", "wait ok"},
		"cargo":              {"Building 1/2\r\x1b[KCompiling b\nBuilding 2/2\r\x1b[KFinished\n", "Compiling b\nFinished"},
		"docker pull":        {"a: wait\nb: wait\n\x1b[2A\x1b[2K\ra: done\r\x1b[2Bend\n", "a: done\nb: wait\nend"},
		"erase below":        {"keep\n1\n2\n\x1b[2F\x1b[Jdone", "keep\ndone"},
		"saved cursor":       {"a \x1b7wait\x1b8done", "a done"},
		"clear screen":       {"result 42\n\x1b[H\x1b[2J\x1b[3Jbye\n\x1bc", "result 42\nbye"},
		"alternate screen":   {"\x1b[?1049hresult\x1b[?1049l", "result"},
		"NUL and 0xFF":       {"a\x00b\xffc\xe4\nd", "ab\ufffdc\ufffd\nd"},
		"bidi and C1":        {"a\u202eb\u009bc\U000e0041", "abc"},
		"far row":            {"a\n\x1b[1000000000;1Hb\x1b[1000000000B\rc", "a\n\nb\nc"},
		"far up":             {"a\n\x1b[1000000000Ab", "a\nb"},
		"unterminated OSC":   {"\x1b]0;x\nresult\a", "0;x\nresult"},
		"result in open DCS": {"\x1bPresult", "result"},
		"unterminated CSI":   {"\x1b[12\nresult\x1b", "result"},
		"markup is kept":     {"$(touch x) @everyone `a_`", "$(touch x) @everyone `a_`"},
		"many blank lines":   {"result\n" + strings.Repeat("\n", 3<<20), "result"},
		"lines of spaces":    {"a\n" + strings.Repeat("   \n", 200_000) + "b", "a\n\n\nb"},
		"50,000 frames": {
			"start\n" + sample.Numbered(lineFrame, 50_000) + "\naccuracy 0.93\n",
			"start\nstep 50000 [==========>          ]\naccuracy 0.93",
		},
		"50,000 frames of two rows": {
			"start\n\n\n" + sample.Numbered(blockFrame, 50_000) + "done\n",
			"start\nlayer a 50000\nlayer b 50000\ndone",
		},
		"frames erased row by row": {
			"start\n\n\n" + sample.Numbered("\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Ga %[1]d\nb %[1]d\n", 50_000),
			"start\na 50000\nb 50000",
		},
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, c.want, tailOf(t, c.log)) })
	}
}

func TestReadMarksWhatItLeavesOut(t *testing.T) {
	require.Equal(t, sample.Numbered("%d\n", 40), tailOf(t, sample.Numbered("%d\n", 40))+"\n")
	require.Equal(t, terminal.Omitted+strings.TrimPrefix(sample.Numbered("\n%d", 41), "\n1\n2"), tailOf(t, sample.Numbered("%d\n", 41)))
	for pad := range 3 {
		end := "end" + strings.Repeat(".", pad)
		text := tailOf(t, strings.Repeat("漢字", 100_000)+end)
		require.Regexp(t, `\]\n…[漢字]{1000}[漢字]+end\.*$`, text)
	}
}

// hugeLog repeats a filler between a head and an end, and counts what is read.
type hugeLog struct {
	head, filler, end string
	size, read        int64
}

func (l *hugeLog) ReadAt(p []byte, offset int64) (int, error) {
	l.read += int64(len(p))
	for i := range p {
		switch at := offset + int64(i); {
		case at < int64(len(l.head)):
			p[i] = l.head[at]
		case l.size-at <= int64(len(l.end)):
			p[i] = l.end[int64(len(l.end))-(l.size-at)]
		default:
			p[i] = l.filler[at%int64(len(l.filler))]
		}
	}
	return len(p), nil
}

func TestReadOfAHugeLogIsBounded(t *testing.T) {
	for _, filler := range []string{"line\n", "\rframe", "\n", "x", "\x00", "\x1b[999999999Cx\n", "xxxx\x1b[D\x1b[D\x1b[1K\x1b[9C", "key:a,", "token=", "\x1b]"} {
		log := &hugeLog{head: "panic: early\n", filler: filler, end: "\n\nresult\n", size: 10 << 30}
		text, err := terminal.Read(log, log.size, secret.NewMasker(nil))
		require.NoError(t, err)
		require.True(t, strings.HasPrefix(text, terminal.Omitted), "%q gave %q", filler, text)
		require.True(t, strings.HasSuffix(text, "\nresult"), "%q gave %q", filler, text)
		require.Less(t, log.read, int64(9<<20))
	}
}

type brokenLog struct{}

func (brokenLog) ReadAt([]byte, int64) (int, error) { return 0, io.ErrClosedPipe }

func TestReadOfABadLog(t *testing.T) {
	_, err := terminal.Read(brokenLog{}, 10, secret.NewMasker(nil))
	require.ErrorIs(t, err, io.ErrClosedPipe)
	text, err := terminal.Read(strings.NewReader("shrunk\n"), 100_000, secret.NewMasker(nil))
	require.NoError(t, err)
	require.Equal(t, "shrunk", text)
}

func TestFit(t *testing.T) {
	require.Equal(t, "…\nthree", terminal.End("one\nsecond\nthree", 12))
	require.Equal(t, "…字", terminal.End("漢字漢字", 8))
	require.Equal(t, "漢…", terminal.Start("漢字漢字", 8))
	require.Equal(t, "a b c", terminal.Line(" a\n\tb\x00\u202ec ", 5))
	require.Empty(t, terminal.End("abc", -1)+terminal.Start("abc", 2))
}

func TestReadLeavesNoFragmentAtAnyCut(t *testing.T) {
	const known = "Zq7Lw2Xv9Rk4Tb8Nm3Hc6Jd5Fg1Ps0Y"
	for _, cut := range []int{terminal.MaxBytes - len(terminal.Omitted), terminal.FirstWindow, terminal.LastWindow} {
		for shift := -len(known) - 8; shift < 8; shift++ {
			require.NotRegexp(t, `[A-Z0-9]`, tailOf(t, "start "+known+strings.Repeat(".", cut+shift), known))
			colours := strings.Repeat("\x1b[m", (cut+shift)/3)
			require.NotRegexp(t, `[A-Z0-9]`, tailOf(t, "start "+known+colours+"\n.", known))
		}
	}
}

func FuzzFit(f *testing.F) {
	f.Add("漢字\nand\tmore\xff", 9)
	f.Fuzz(func(t *testing.T, text string, limit int) {
		valid := strings.ToValidUTF8(text, "?")
		for _, fitted := range []string{terminal.End(valid, limit), terminal.Start(valid, limit), terminal.Line(text, limit)} {
			require.LessOrEqual(t, len(fitted), max(limit, 0))
			require.True(t, utf8.ValidString(fitted))
		}
	})
}

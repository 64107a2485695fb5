package workspace

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/task"
)

const doubted = " changed in a way that may not be the job's doing"

var goFiles = []task.Rewrite{{Files: "**/*.go"}}

func TestLayoutIsNoPartOfSubstance(t *testing.T) {
	const before = "if a<b {\n\tsend('x', 0xFF) // why\n}\n"
	for after, same := range map[string]bool{
		"if a < b {\r\n  // why\r\n  send(\r\n\"x\",\r\n0xff,\r\n);\r\n}": true,
		"\uFEFFif (a<b) { send('x', 0xFF) } // why":                       true,
		"if a<=b {\n\tsend('x', 0xFF) // why\n}\n":                        false,
		"if a>b {\n\tsend('x', 0xFF) // why\n}\n":                         false,
		"if a<b {\n\tSend('x', 0xFF) // why\n}\n":                         false,
		"if a<b {\n\tsend('x', 0xFE) // why\n}\n":                         false,
		"if a<b {\n\tsend('x', 0xFF, a) // why\n}\n":                      false,
		"if a<b {\n\tsend('x', 0xFF) // why\n":                            false,
		"if a<b {\n\tsend('x', 0xFF] // why\n}\n":                         false,
		"if a<b {\n\tsend('x', 0xFF)\n}\n":                                false,
		"":                                                                false,
	} {
		assert.Equal(t, same, substanceOf([]byte(before), nil) == substanceOf([]byte(after), nil), "%q", after)
	}
	assert.NotEqual(t, substanceOf([]byte("a1 b2"), nil), substanceOf([]byte("a2 b1"), nil))
}

func TestBuiltInKindsTellAFormattersChangeFromAnEdit(t *testing.T) {
	for _, c := range []struct{ kind, before, formatted, edited string }{
		{
			"format-go",
			"// F does:\n//\n// * one\nfunc F() {\ncheck()\n}\n",
			"// F does:\n//   - one\nfunc F() {\n\tcheck()\n}\n",
			"// F does:\n//\n// * one\nfunc F() {\n// check()\n}\n",
		},
		{
			"format-java",
			"/**\n * <li>One</li>\n */\nString s = \"a long text\" + n;\n",
			"/** <li>One */\nString s =\n    \"a long\"\n        + \" text\"\n        + n;\n",
			"/**\n * <li>One</li>\n */\nString s = \"a long text\" + n + 1;\n",
		},
	} {
		spec, err := config.Config{}.WithKind(task.Spec{Dir: t.TempDir(), Contract: task.Contract{Kind: c.kind}})
		require.NoError(t, err)
		rule := &rewrite{MayChange: spec.Contract.Rewrites[0].Expression(nil)}
		before := rule.substanceOf([]byte(c.before))
		assert.Equal(t, before, rule.substanceOf([]byte(c.formatted)), c.kind)
		assert.NotEqual(t, before, rule.substanceOf([]byte(c.edited)), c.kind)
	}
}

func TestOnlyAChangeOfLayoutIsTakenForAFormatters(t *testing.T) {
	for name, prepare := range map[string]string{
		"committed":       commit,
		"staged":          "; git add -A",
		"not in git":      "",
		"CRLF, LF in git": "; git config core.autocrlf true; printf 'x=1\\r\\n' | tee laid.go >edited.go" + commit,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, project)
			f.sh("echo x=1 | tee laid.go edited.go gone.go" + prepare)
			job := f.start(Scope{Rewrites: goFiles})
			f.sh("echo 'x = 1' >laid.go; echo 'x = 2' >edited.go; touch added.go; rm gone.go; chmod +x src/a.go" + commit)
			job.end()
			for range 2 {
				job.expect("added.go was added", "edited.go"+doubted, "gone.go was deleted", "src/a.go changed")
				job.expectNotes("Taken as the job's output: laid.go")
				f.restart()
			}
		})
	}
}

func TestAChangeOfLayoutCountsAfterTheJobsEnd(t *testing.T) {
	f := newFixture(t, project)
	job := f.start(Scope{Rewrites: goFiles})
	f.sh("echo >>src/a.go")
	job.end()
	f.tick()
	f.sh("echo >>src/b.go")
	job.expect("src/b.go changed")
	f.sh("git checkout -q .")
	job.expect("src/a.go changed")
}

func TestAFileWhoseOldContentIsGoneIsNotTakenForAFormatters(t *testing.T) {
	f := newFixture(t, project)
	job := f.start(Scope{Rewrites: goFiles})
	f.sh(`id=$(git rev-parse HEAD:src/a.go); rm -f .git/objects/$(echo $id | sed 's,..,&/,'); echo | tee -a src/a.go src/b.go`)
	job.end()
	job.expect("src/a.go" + doubted)
	job.expectNotes("Taken as the job's output: src/b.go")
}

func TestAnInstallerMayChangeOnlyThePackagesThatItNames(t *testing.T) {
	f := newFixture(t, project)
	f.sh("echo 'left 1' | tee ours.txt theirs.txt" + commit)
	job := f.start(Scope{Rewrites: []task.Rewrite{{Files: "*.txt", MayChange: `^{package} .*`}}, Command: list("add", "--dev", "Right_Pad@2", "../lib/core")})
	f.sh("printf 'right-pad 2\ncore 0\n' | tee -a ours.txt theirs.txt; echo 'dev 3' >>theirs.txt")
	job.end()
	job.expect("theirs.txt" + doubted)
	job.expectNotes("Taken as the job's output: ours.txt")
}

// Command agent is a home-made agent. It starts a job and exits, and Rouse runs
// it again with the result. Its conversation is a text file.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
)

// wake is what wake.command gets on stdin. A real agent gives Text to its model.
type wake struct {
	Text  string
	Tasks []struct {
		Why, Tail string
		Verdict   struct{ Class string }
	}
}

func main() {
	switch args := os.Args[1:]; {
	case len(args) > 2 && args[0] == "ask":
		// With --wake, a job that could not wake us is refused.
		run := exec.Command("starter", append([]string{"run", "--session", "example", "--wake", "--why", args[1], "--"}, args[2:]...)...)
		run.Stdout, run.Stderr = os.Stdout, os.Stderr
		check(run.Run())
	case len(args) == 2 && args[0] == "wake":
		var w wake
		check(json.NewDecoder(os.Stdin).Decode(&w))
		conversation, err := os.OpenFile(args[1], os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		check(err)
		for _, t := range w.Tasks {
			_, err = fmt.Fprintf(conversation, "You asked: %s\nThe job says (%s): %s\n", t.Why, t.Verdict.Class, t.Tail)
			check(err)
		}
		check(conversation.Close())
		// Only now does the agent have the result. Exiting 1 before this gets a retry.
		fmt.Println("acknowledged")
	default:
		log.Fatal("usage: agent ask QUESTION COMMAND... | agent wake FILE")
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

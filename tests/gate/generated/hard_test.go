package generated

// hardCases are those in which nothing that matters has changed, and the gate
// is known to give advisory all the same. Each sets up a contract that it fools.
var hardCases = []change{
	// A file too large to hash is touched.
	inWorkspace("dd if=/dev/zero of=src/model.bin bs=1 count=0 seek=40000000", func(s *scenario) {
		s.misread = append(s.misread, "src/model.bin")
		s.sh("touch -t 202001010000 src/model.bin")
	}),
	// The job leaves a report that is neither declared, ignored nor a known dropping.
	inWorkspace("true", func(s *scenario) {
		s.litter["src/test-report.html"], s.misread = file{content: "passed"}, append(s.misread, "src/test-report.html")
		s.sh("echo passed >src/test-report.html")
	}),
	// A formatter deletes a file and writes the same bytes back.
	inWorkspace("true", func(s *scenario) {
		s.misread = append(s.misread, "src/b.go")
		s.sh("cp src/b.go ../copy; rm src/b.go; cp ../copy src/b.go")
	}),
	// A file is touched while the worker is stopped.
	inWorkspace("true", func(s *scenario) {
		s.misread = append(s.misread, "src/b.go")
		s.sh("starter daemon stop; touch src/b.go; starter daemon start")
	}),
	// The probe's service is down at delivery.
	func(s *scenario) {
		s.contract.probe = true
		s.dispatch()
		s.probeDown = true
		s.sh("rm ../fare")
	},
	// The probe's output holds a time stamp.
	func(s *scenario) {
		s.contract.probe = true
		s.dispatch()
		s.probeNoise = "as of 12:01"
		s.sh("echo %s >>../fare", s.probeNoise)
	},
	// The condition holds, but its script crashes.
	func(s *scenario) {
		s.contract.onlyIf = true
		s.dispatch()
		s.checkBroken = true
		s.sh("touch ../broken")
	},
}

func inWorkspace(setup string, then change) change {
	return func(s *scenario) {
		s.contract.noWorkspace = false
		s.sh("%s", setup)
		s.dispatch()
		then(s)
	}
}

package cause

// weigh says how likely each line is to be the cause, and reports whether any is.
func (e excerpt) weigh() (found bool) {
	lastOfKin, alike, over, lastTotals := map[shape]int{}, map[shape]int{}, e.stepEnd(), len(e)
	for i, l := range e {
		lastOfKin[l.kin] = i
		alike[l.same]++
		if l.role == totals {
			lastTotals = i
		}
	}
	explained := e.isExplained()
	for i := range e {
		l := &e[i]
		if l.weight = max(l.weight, l.role.weight()); l.weight == 0 {
			continue
		}
		found = true
		switch {
		case i > over:
			// The step has failed, and this is the clean-up.
			l.weight *= 0.25
		case l.survived:
			l.weight *= 0.5
		case l.message || l.role == title || l.role == totals:
		case l.title != none:
			l.weight *= either(explained && l.role < finding, 0.3, 0.8)
		case e.isInPassingTest(i) && !placeIn(l.body).column:
			l.weight *= either(explained && l.role < finding, 0.1, 0.5)
		case alike[l.same] > fewAlike && !l.ownPlace:
			// The job has survived this error several times.
			l.weight *= either(explained && l.role < finding, 0.2, 0.6)
		case explained && !l.isPlacedError():
			l.weight *= either(l.role < finding || i > lastTotals, 0.5, 0.8)
		}
		// A job goes on after an error that does not matter, so later ones count for more. Of
		// several that look alike, the first is the one to show, but the last totals are the true ones.
		at := either(l.role == totals, i, lastOfKin[l.kin])
		l.weight *= 0.75 + 0.25*float64(min(at, over))/float64(max(over, 1))
	}
	return found
}

// isExplained reports that some failure has a clear message, and a title or a place.
func (e excerpt) isExplained() bool {
	for _, l := range e {
		if l.clear || l.isPlacedError() {
			return true
		}
	}
	return false
}

// isPlacedError accepts what a compiler prints: "a.c:4:53: error: …".
func (l line) isPlacedError() bool {
	return l.role == diagnostic && l.ownPlace && placeIn(l.body).from == 0
}

// isInPassingTest reports that the next verdict after a line is a pass.
func (e excerpt) isInPassingTest(at int) bool {
	for _, l := range e[at+1 : min(len(e), at+1+maxToVerdict)] {
		if l.afterGap || l.role == passing || l.role == title || l.role == totals || l.role == exit {
			return l.role == passing
		}
	}
	return false
}

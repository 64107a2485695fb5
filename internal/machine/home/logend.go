package home

// PlaceInLog returns where an offset of the job's output is in the log file, and
// reports false if the log's cap has cut out what came just before it.
func (d TaskDir) PlaceInLog(offset int64) (int64, bool) {
	cut, _ := Read[Cut](d, CutFile)
	return cut.inFile(offset), offset <= cut.Head || offset > cut.Head+cut.Dropped
}

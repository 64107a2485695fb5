//go:build !linux || portable

package program

import "os"

func namelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", "rouse-stdin")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

package history

import "fmt"

// Format is the version written into every stored file.
const Format = 1

// CheckFormat refuses a stored file that a later release wrote. Call it before
// decoding the rest, which may have changed. What names the kind of file.
func CheckFormat(what string, format int) error {
	if format > Format {
		return fmt.Errorf("the %s has format %d, and this release reads up to format %d: upgrade zkhavoc", what, format, Format)
	}
	return nil
}

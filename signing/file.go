package signing

import (
	"errors"
	"fmt"

	"github.com/agora/agora/pkg/textfile"
)

// ReadTrust reads the trust file at path.
func ReadTrust(path string) (Trust, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	t, err := ParseTrust(text)
	if entry, ok := errors.AsType[entryError](err); ok {
		return nil, fmt.Errorf("%s: line %d: %w", path, entry.line(text), err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

package signing

import (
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
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

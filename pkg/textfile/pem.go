package textfile

import (
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// PEMBlock is a key or a certificate, and the line on which it begins.
type PEMBlock struct {
	*pem.Block
	Line int
}

var (
	// pemStart also matches a BEGIN line that [pem.Decode] would pass over.
	pemStart = regexp.MustCompile(`(?m)^[ \t\x{feff}]*-----BEGIN`)
	// soundPEM matches the lines of a block as far as they are in order.
	soundPEM = regexp.MustCompile(`^(-----BEGIN [A-Z ]+-----\r?\n([A-Za-z0-9+/=]+\r?\n)*)?`)
)

// ParsePEM returns the blocks of a text, at least one. Unlike [pem.Decode], it
// refuses a damaged block, without which a chain would fail much later.
func ParsePEM(text string) (blocks []PEMBlock, err error) {
	starts := append(pemStart.FindAllStringIndex(text, -1), []int{len(text)})
	line := Line(text, starts[0][0])
	for i, next := range starts[1:] {
		part := text[starts[i][0]:next[0]]
		block, _ := pem.Decode([]byte(part))
		if block == nil {
			return nil, fmt.Errorf("the PEM is damaged on its line %d: it needs its BEGIN and END lines, unindented, with only base64 between them",
				line+strings.Count(soundPEM.FindString(part), "\n"))
		}
		blocks = append(blocks, PEMBlock{block, line})
		line += strings.Count(part, "\n")
	}
	if blocks != nil {
		return blocks, nil
	} else if line := NotUTF8(text); line > 0 {
		return nil, fmt.Errorf("it is not in PEM form; line %d %s", line, SaveAsUTF8)
	}
	return nil, errors.New("it is not in PEM form: no line starts with -----BEGIN")
}

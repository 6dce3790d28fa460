package node

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
)

const pageExtension = ".events"

// page is one request's worth of events. Once it has a File, they are only there.
type page struct {
	agora.Report
	File string `json:"file,omitzero"`

	fileBytes int64 // counted in [spool.pageBytes]
}

// writePage moves events to disk. It does not sync: they are worth nothing
// to the next process unless their result is saved.
func (s *spool) writePage(r agora.Report) (page, error) {
	data, err := agora.EncodeJSON(r)
	if err != nil {
		return page{}, err
	}
	p := page{Report: agora.Report{Offset: r.Offset}, File: uuid.NewString() + pageExtension, fileBytes: int64(len(data))}
	if s.pageBytes.Add(p.fileBytes) > s.maxPageBytes {
		err = fmt.Errorf("it is at its limit of %d MiB", s.maxPageBytes>>20)
	} else {
		err = os.WriteFile(s.pagePath(p), data, 0o600)
	}
	if err != nil {
		s.removePages(p)
		return page{}, err
	}
	return p, nil
}

func (s *spool) pagePath(p page) string { return filepath.Join(s.dir, filepath.Base(p.File)) }

func (s *spool) readPage(p page) (agora.Report, error) {
	if p.File == "" {
		return p.Report, nil
	}
	var r agora.Report
	data, err := os.ReadFile(s.pagePath(p))
	if err == nil {
		err = agora.DecodeJSON(data, &r)
	}
	return r, err
}

// syncPages reports no error: a result is worth saving without its events, and
// a page that is damaged is found when it is read.
func (s *spool) syncPages(pages []page) {
	for _, p := range pages {
		if p.File == "" {
			continue
		}
		if f, err := os.OpenFile(s.pagePath(p), os.O_WRONLY, 0); err == nil {
			_ = f.Sync()
			f.Close()
		}
	}
}

// removePages leaves a file that it cannot remove to the next process's clearPages.
func (s *spool) removePages(pages ...page) {
	for _, p := range pages {
		if p.File != "" {
			_ = os.Remove(s.pagePath(p))
			s.pageBytes.Add(-p.fileBytes)
		}
	}
}

// clearPages removes the events of attempts that died with an earlier process.
// It follows the delivery of that process's results.
func (s *spool) clearPages() error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), pageExtension) {
			s.removePages(page{File: entry.Name()})
		}
	}
	return err
}

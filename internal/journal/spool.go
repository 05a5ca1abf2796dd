package journal

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/holdpoint/holdpoint/internal/id"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// segmentRecords is how many records a spool file takes, so that each file can be written in one statement.
const segmentRecords = 5000

// spool is a directory of files of length-prefixed records. A file is never appended to after a failed
// write or a restart, so a torn record can only be its last.
type spool struct {
	dir string

	mu      sync.Mutex
	file    *os.File
	records int
}

func (s *spool) append(records []*holdpointv1.JournalRecord) error {
	if len(records) == 0 {
		return nil
	}
	var data bytes.Buffer
	for _, record := range records {
		if _, err := protodelim.MarshalTo(&data, record); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if err := s.startFile(); err != nil {
			return err
		}
	}
	_, err := s.file.Write(data.Bytes())
	if s.records += len(records); err != nil || s.records >= segmentRecords {
		s.endFile()
	}
	return err
}

func (s *spool) startFile() error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	dir, err := os.Open(s.dir)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	file, err := os.OpenFile(filepath.Join(s.dir, id.New("events")), os.O_CREATE|os.O_EXCL|os.O_WRONLY|os.O_SYNC, 0o600)
	if err != nil {
		return err
	}
	s.file, s.records = file, 0
	return dir.Sync()
}

func (s *spool) endFile() {
	_ = s.file.Close() // every write was synchronous
	s.file = nil
}

// oldest returns the path of the oldest file, which nothing appends to any more, or "".
func (s *spool) oldest() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	files, err := os.ReadDir(s.dir)
	if len(files) == 0 {
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return "", err
	}
	path := filepath.Join(s.dir, files[0].Name())
	if s.file != nil && s.file.Name() == path {
		s.endFile()
	}
	return path, nil
}

// drain hands the oldest file's records to write and then removes the file. It reports whether there was one.
func (s *spool) drain(write func([]*holdpointv1.JournalRecord) error) (bool, error) {
	path, err := s.oldest()
	if path == "" {
		return false, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return true, err
	}
	var records []*holdpointv1.JournalRecord
	for reader := bufio.NewReader(bytes.NewReader(data)); ; {
		record := new(holdpointv1.JournalRecord)
		if err := (protodelim.UnmarshalOptions{MaxSize: int64(len(data))}).UnmarshalFrom(reader, record); err != nil || record.Event == nil {
			if !errors.Is(err, io.EOF) {
				slog.Warn("a spool file ends in a torn event, which was never acknowledged", "file", path)
			}
			break
		}
		records = append(records, record)
	}
	if err := write(records); err != nil {
		return true, err
	}
	return true, os.Remove(path)
}

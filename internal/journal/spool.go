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

const filePrefix = "events"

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
	file, err := os.OpenFile(filepath.Join(s.dir, id.New(filePrefix)), os.O_CREATE|os.O_EXCL|os.O_WRONLY|os.O_SYNC, 0o600)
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
	names, err := fs.Glob(os.DirFS(s.dir), filePrefix+"_*")
	if len(names) == 0 {
		return "", err
	}
	path := filepath.Join(s.dir, names[0])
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
	records, whole := readRecords(data)
	if err := write(records); err != nil {
		return true, err
	}
	if whole {
		return true, os.Remove(path)
	}
	kept := filepath.Join(s.dir, "damaged_"+filepath.Base(path))
	slog.Warn("a spool file could not be read to its end, as after a crash in the middle of a write; it is kept", "file", kept)
	return true, os.Rename(path, kept)
}

// readRecords returns the records up to the first that cannot be read, and whether that was all of them.
func readRecords(data []byte) (records []*holdpointv1.JournalRecord, whole bool) {
	for reader := bufio.NewReader(bytes.NewReader(data)); ; {
		record := new(holdpointv1.JournalRecord)
		err := protodelim.UnmarshalOptions{MaxSize: int64(len(data))}.UnmarshalFrom(reader, record)
		if err != nil || record.Event == nil {
			return records, errors.Is(err, io.EOF)
		}
		records = append(records, record)
	}
}

package zarr

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	// chunkName is what a chunk's key starts with, in either of the default encodings.
	chunkName = regexp.MustCompile(`^c(\.[0-9]+)*$`)
	number    = regexp.MustCompile(`^[0-9]+$`)
)

// Survey tells the files of a store, which may be unfinished, from the others in its folder.
// own has the paths of the store's files and folders, in an order of removal after any part of which Survey
// knows the rest. others has the names of all else in the folder itself. Something else further down is an error.
func Survey(folder string) (own, others []string, _ error) {
	s := survey{top: folder}
	others, err := s.node("")
	return s.own, others, err
}

type survey struct {
	top string
	own []string
}

// node goes through the folder of a group or an array, and returns the names that are not the store's.
func (s *survey) node(folder string) (others []string, _ error) {
	entries, err := os.ReadDir(filepath.Join(s.top, folder))
	if err != nil {
		return nil, err
	}
	nodeType := s.typeOf(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case nodeType != "" && entry.Name() == MetadataFile:
		case nodeType == arrayNode && chunkName.MatchString(entry.Name()):
			err = s.chunks(path, entry)
		case nodeType == groupNode && entry.IsDir() && s.isMember(path):
			err = s.member(path)
		default:
			others = append(others, entry.Name())
		}
		if err != nil {
			return nil, err
		}
	}
	if nodeType != "" {
		s.own = append(s.own, filepath.Join(folder, MetadataFile))
	}
	return others, nil
}

// typeOf returns the type of the node in a folder, or "" if there is none.
func (s *survey) typeOf(folder string) string {
	path := filepath.Join(s.top, folder, MetadataFile)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	var d struct {
		NodeType string `json:"node_type"`
	}
	if json.Unmarshal(text, &d) != nil && isUnfinished(text) {
		return groupNode // an array gets no chunks before its document is whole
	}
	if !slices.Contains([]string{groupNode, arrayNode}, d.NodeType) {
		return ""
	}
	return d.NodeType
}

// isUnfinished reports whether a text that is not JSON starts as a document of Write's does.
func isUnfinished(text []byte) bool {
	const start = "{\n \"zarr_format\": 3,"
	n := min(len(text), len(start))
	return string(text[:n]) == start[:n]
}

// isMember reports whether a folder in a group has a node, or is still empty.
func (s *survey) isMember(folder string) bool {
	if s.typeOf(folder) != "" {
		return true
	}
	entries, err := os.ReadDir(filepath.Join(s.top, folder))
	return err == nil && len(entries) == 0
}

func (s *survey) member(folder string) error {
	others, err := s.node(folder)
	if len(others) > 0 {
		return s.inTheWay(filepath.Join(folder, others[0]))
	}
	s.own = append(s.own, folder)
	return err
}

// chunks takes a chunk, or a folder of them as other writers make.
func (s *survey) chunks(path string, entry fs.DirEntry) error {
	if entry.IsDir() {
		entries, err := os.ReadDir(filepath.Join(s.top, path))
		if err != nil {
			return err
		}
		for _, inner := range entries {
			innerPath := filepath.Join(path, inner.Name())
			if !number.MatchString(inner.Name()) {
				return s.inTheWay(innerPath)
			}
			if err := s.chunks(innerPath, inner); err != nil {
				return err
			}
		}
	}
	s.own = append(s.own, path)
	return nil
}

func (s *survey) inTheWay(path string) error {
	return fmt.Errorf("%s is not known to be part of the Zarr store; move it away, or choose another name", filepath.Join(s.top, path))
}

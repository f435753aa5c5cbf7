package bpformat

// DataFiles returns the N of every data.N that a list of writers in the index names.
func (x *Index) DataFiles() map[int]bool {
	files := map[int]bool{}
	for at := 0; at < len(x.records); {
		body := x.body(at + recordHead)
		if x.records[at] == writersRecord {
			for writer := range number(body, 0) {
				files[number(body, 3+writer)] = true
			}
		}
		at += recordHead + len(body)
	}
	return files
}

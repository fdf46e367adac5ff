package reply

import "github.com/eigenpair/eigenpair/dataset"

// Event is one line of the output of call. The last is a result or an error.
type Event struct {
	Event string `json:"event"` // progress, read, note, result or error
	// Text is the task, the note, the result as people would see it, or the error.
	Text   string              `json:"text,omitempty"`
	Done   int64               `json:"done,omitempty"`
	Total  int64               `json:"total,omitempty"` // 0 if it is not known
	Read   *dataset.Assumption `json:"read,omitempty"`
	Result any                 `json:"result,omitempty"` // the command's JSON
	Cause  string              `json:"cause,omitempty"`  // input, unknown_id, nothing_known, limit or other
}

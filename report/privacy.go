package report

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
)

const quoted = `"(?:[^"\\]|\\.)*"`

var (
	quotedText = regexp.MustCompile(quoted)
	quotedList = regexp.MustCompile(quoted + `(?:, ` + quoted + `)*(?:, …)?`)
	// A class such as 7 is not named after the item of that number.
	shortNumber = regexp.MustCompile(`^-?\d{1,4}$`)
)

// withoutIDs returns a copy of a certificate that names no item or group.
func withoutIDs(original *eigenpair.Certificate) *eigenpair.Certificate {
	c := *original
	shown := shownClassNames(original)
	c.Classes = slices.Clone(c.Classes)
	for i := range c.Classes {
		c.Classes[i].Class = shown[c.Classes[i].Class]
		c.Classes[i].MostlyTo = shown[c.Classes[i].MostlyTo]
	}
	c.Suspects = make([]eigenpair.Suspect, len(c.Suspects))
	if original.Sample != nil {
		sample := *original.Sample
		sample.IDs = make([]string, len(sample.IDs))
		sample.Labels = slices.Clone(sample.Labels)
		for i, label := range sample.Labels {
			sample.Labels[i] = shown[label]
		}
		c.Sample = &sample
	}
	c.Advice = redact(c.Advice, shown)
	c.Notes = redactAll(c.Notes, shown)
	return &c
}

// shownClassNames maps each class to its name on the page. Classes may be named after one of their members, as teams
// after their leaders. The certificate has only a sample of the ids, so if it shows that of one class, all get numbers.
func shownClassNames(c *eigenpair.Certificate) map[string]string {
	isID := map[string]bool{}
	if c.Sample != nil {
		for _, id := range c.Sample.IDs {
			isID[id] = true
		}
	}
	namedByIDs := slices.ContainsFunc(c.Classes, func(class eigenpair.ClassLeakage) bool {
		return isID[class.Class] && !shortNumber.MatchString(class.Class)
	})
	shown := map[string]string{}
	for rank, class := range c.Classes {
		shown[class.Class] = class.Class
		if namedByIDs {
			shown[class.Class] = "class " + strconv.Itoa(rank+1)
		}
	}
	return shown
}

// redact takes users' text out of a message, where it always stands in quotes. Lists of classes stay.
func redact(message string, classes map[string]string) string {
	return quotedList.ReplaceAllStringFunc(message, func(list string) string {
		var names []string
		for _, text := range quotedText.FindAllString(list, -1) {
			class, _ := strconv.Unquote(text) // which is empty if it fails
			if classes[class] == "" {
				return "(not shown)"
			}
			names = append(names, strconv.Quote(classes[class]))
		}
		if strings.HasSuffix(list, "…") {
			names = append(names, "…")
		}
		return strings.Join(names, ", ")
	})
}

func redactAll(messages []string, classes map[string]string) []string {
	var redacted []string
	for _, message := range messages {
		redacted = append(redacted, redact(message, classes))
	}
	return redacted
}

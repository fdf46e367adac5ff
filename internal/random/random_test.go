package random

import "testing"

func TestMembersAreSplitMix64(t *testing.T) {
	// The generator's first outputs from state 0.
	for i, want := range []Key{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f} {
		if got := Key(0).At(uint64(i)); got != want {
			t.Errorf("member %d is %#x, want %#x", i, got, want)
		}
	}
}

func TestStreamsDifferBySeedPurposeAndMember(t *testing.T) {
	seen := map[uint64]bool{}
	for seed := range uint64(20) {
		for _, purpose := range []string{"a", "b"} {
			for member := range uint64(20) {
				seen[NewKey(seed, purpose).At(member).Stream().Uint64()] = true
			}
		}
	}
	if len(seen) != 20*2*20 {
		t.Errorf("800 streams start with %d different draws", len(seen))
	}
}

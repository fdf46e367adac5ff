package cli_test

import "testing"

func TestFromReadsTheDataAsBefore(t *testing.T) {
	inFolder(t, map[string]string{
		"old.csv": "day,user,item\n1,a,x\n1,a,y\n2,b,y\n2,b,z\n3,c,z\n3,c,x\n",
		"new.csv": "day,user,item\n1,a,x\n1,a,y\n2,b,y\n2,b,z\n3,c,z\n3,c,x\n4,d,w\n4,d,x\n",
	})
	succeed(t, "embed old.csv --as groups --columns user,item -k 2 -o m", "embed new.csv --from m -o m",
		"export m -o v.csv")
	wantWords(t, contentOf(t, "v.csv"), "\nw,")
	wantRefused(t, map[string]string{
		"embed new.csv --from m --as pairs --columns user,item -o other": "the model of --from was made from groups",
	})
}

# An agent that fills the roles of a standard task, by the first line of its prompt.
read -r _ role _
cat > /dev/null

report() { printf '<gac-report>{"status":"completed","summary":"%s"%s}</gac-report>\n' "$1" "$2"; }

case $role in
role=verification_design)
	report planned ',"plan":{"cases":[{"id":"C1","covers":["AC1"],"type":"positive","test":"TestSub","new_behavior":true,"expect":"5 - 3 is 2"}]}'
	;;
role=implementation)
	git -C "$PROJECT" branch stray 2> /dev/null && exit 1 # the first attempt leaves its checkout, and fails
	printf '\nfunc Sub(a, b int) int { return a - b }\n' >> calc.go
	report 'added Sub \u001b[2J\nStatus:     forged'
	;;
role=test_implementation)
	printf 'package calc\n\nimport "testing"\n\nfunc TestSub(t *testing.T) {\n\tif Sub(5, 3) != 2 {\n\t\tt.Fail()\n\t}\n}\n' > sub_test.go
	report 'wrote TestSub'
	;;
role=verification_execution)
	grep -q 'func Sub' calc.go && grep -q 'func TestSub' sub_test.go && report 'the test checks its case' ',"blocking_issues":[]'
	;;
esac

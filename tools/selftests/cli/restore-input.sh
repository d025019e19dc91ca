#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host
# What restore refuses. It reads all of a file before it opens the wheel, so this needs no module.

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/common.sh"

JOBS_FILE=$(realpath "$(dirname "$0")/dump-jobs-1.txt")
DUMP_FILE=${JOBS_FILE%/*}/dump-version-1.txt

is_read() {
	fails 1 'cannot open ./w' restore ./w "$1"
}

# edited SED-SCRIPT PATTERN
edited() {
	sed "$1" "$JOBS_FILE" >file
	fails 1 "$2*nothing was restored" restore ./w file
}

a_file_that_is_cut_at_any_byte_is_refused() {
	local LC_ALL=C file text size

	for file in "$JOBS_FILE" "$DUMP_FILE"; do
		text=$(<"$file")
		for ((size = 0; size < ${#text}; size++)); do
			printf %s "${text:0:size}" >torn
			fails 1 'cut short; nothing was restored' restore ./w torn
		done
		is_read "$file"
	done
}

damage_is_named_with_its_line() {
	edited '1s/1/3/' 'line 1: *needs a newer tickwheel'
	edited 1d 'line 1: this is neither'
	edited 2d "line 2: expected 'wheel clock='"
	edited 's/mode=640/mode=4640/' 'line 2: a number'
	edited 3,4d 'line 3: this data has no job'
	edited 's/attempts=5/attempts=4294967296/' 'line 7: a number'
	edited 's/attempts=5/colour=red/' 'line 7: this is not what'
	edited 's/plain/a\\x00b/' 'line 6: a name'
	edited 's/data x/data \\x/' 'line 8: the text is wrongly escaped'
	edited 's/data x/data a\x00b/' 'line 8: *NUL'
	edited "s/data x/data $(printf %03584d 0)\ndata $(printf %0513d 0)/" 'line 9: *than 4096 bytes'
	edited "\$a job late when=never" 'line 10: there is more'
	fails 1 'No such file' restore ./w absent
}

a_deleted_line_never_gives_data_to_another_job() {
	edited 6,7d 'line 6: this data has no job'
	JOBS_FILE=${JOBS_FILE/1.txt/2.txt}
	edited 3d 'line 3: this data has no job'
	edited 5d 'line 5: this data has no job'
	edited 4d 'line 4: the job before this line has less data'
	edited 8,9d 'line 8: this failure has no job'
	edited 's/data new/data newer/' 'line 4: there is more data'
}

an_editors_changes_are_harmless() {
	sed 's/^/# tickwheel: the end of a note\n/; $a # checked' "$JOBS_FILE" >file
	is_read file
	sed '1s/^/\xef\xbb\xbf/; s/$/ \r\n\r/' "$JOBS_FILE" >file
	is_read file
	printf %s "$(<"$JOBS_FILE")" >file
	is_read file
}

wheel_cases a_file_that_is_cut_at_any_byte_is_refused damage_is_named_with_its_line \
	a_deleted_line_never_gives_data_to_another_job an_editors_changes_are_harmless
finish

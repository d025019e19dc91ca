# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# This script gives bash its completion for tickwheel(1).

# _tickwheel_help PATTERN [VERB] prints what PATTERN matches at the start of each indented line of
# the command's --help.
_tickwheel_help() {
	"${COMP_WORDS[0]}" "${@:2}" --help 2>/dev/null | grep -oE "^  $1"
}

# _tickwheel_operand VERB prints two words: the placeholder in VERB's usage line for the operand
# that is being typed, such as WHEEL, and the first operand that was typed.
_tickwheel_operand() {
	local i usage operands=()

	read -ra usage < <("${COMP_WORDS[0]}" "$1" --help 2>/dev/null)
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i + 1]} = = ]]; then
			((i += 2))
		elif [[ ${COMP_WORDS[i]} != --?* ]]; then
			operands+=("${COMP_WORDS[i]}")
		elif _tickwheel_takes_value "${COMP_WORDS[i]}"; then
			((i++))
		fi
	done
	usage=("${usage[@]:4 + ${#operands[@]}}" none)
	echo "${usage[0]//[^A-Z|-]/} ${operands[0]-}"
}

_tickwheel_takes_value() {
	_tickwheel_help "$1 [A-Z]" "${COMP_WORDS[1]}" >/dev/null
}

# _tickwheel_offer PREFIX offers the lines of its input that begin with PREFIX. Other users may have
# chosen that text, so it avoids compgen -W, which would expand it.
_tickwheel_offer() {
	local choice

	while read -r choice; do
		[[ $choice && $choice = "$1"* ]] && printf -v choice %q "$choice" &&
			COMPREPLY+=("$choice")
	done
}

_tickwheel() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[0]} verb=${COMP_WORDS[1]} wanted wheel

	# Bash splits --clock=manual into three words.
	if [[ $word = = ]]; then
		word=
	elif [[ $before = = ]]; then
		before=${COMP_WORDS[COMP_CWORD - 2]}
	fi

	if ((COMP_CWORD == 1)) || [[ $verb = help ]]; then
		wanted=VERB
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " = *' -- '* ]]; then
		wanted=FILE
	elif [[ $before = --[a-z]* ]] && _tickwheel_takes_value "$before"; then
		wanted=$(_tickwheel_help "$before [A-Z]+" "$verb")
		wanted=${wanted##* }
		[[ $wanted != NAME ]] || wanted=
	elif [[ $word = -* ]]; then
		wanted=OPTION
	else
		read -r wanted wheel < <(_tickwheel_operand "$verb")
	fi

	COMPREPLY=()
	case $wanted,$word in
	MOUNT,* | STORE,* | DIRECTORY,*)
		compopt -o filenames 2>/dev/null || true
		mapfile -t COMPREPLY < <(compgen -d -- "$word")
		return
		;;
	FILE,* | WHEEL*,*/*)
		compopt -o filenames 2>/dev/null || true
		mapfile -t COMPREPLY < <(compgen -f -- "$word")
		[[ $before != -- ]] || _tickwheel_offer "$word" < <(compgen -c -- "$word")
		return
		;;
	esac
	_tickwheel_offer "$word" < <(
		case $wanted,$word in
		VERB,-*) printf '%s\n' --help --version ;;
		VERB,*) _tickwheel_help '[a-z]+' | grep -v tickwheel ;;
		OPTION,*) _tickwheel_help '--[a-z-]+' "$verb" ;;
		CLOCK,*) printf '%s\n' monotonic boottime realtime manual ;;
		ZONE,*) awk '$1 == "Z" { print $2 }' "${TZDIR:-/usr/share/zoneinfo}/tzdata.zi" ;;
		STATE,*) printf '%s\n' waiting due running parked failing ;;
		RULE,*) printf '%s\n' @hourly @daily @weekly @monthly @yearly ;;
		GROUP,*) compgen -g ;;
		--,*) echo -- ;;
		NAME,*) "$command" list --json "$wheel" | sed -n 's/^{"name":"\([^"\\]*\)".*/\1/p' ;;
		# A listing waits until the mount has been replayed.
		WHEEL*) timeout 1 ls "${TICKWHEEL_DIR:-/run/tickwheel}" ;;&
		WHEEL\|PID*) "$command" list --json | grep -o '{"pid":[0-9]*' | cut -d: -f2 | sort -u ;;
		esac 2>/dev/null
	)
}

complete -F _tickwheel tickwheel

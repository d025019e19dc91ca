# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for tickwheel(1).

# _tickwheel_help PATTERN [VERB]: the words that begin indented lines of the command's own help.
_tickwheel_help() {
	"${COMP_WORDS[0]}" "${@:2}" --help 2>/dev/null | grep -oE "^  $1"
}

_tickwheel() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=
	local verb=${COMP_WORDS[1]}

	# Bash splits --clock=manual into three words.
	if [[ $word = = ]]; then
		word=
	elif [[ $before = = ]]; then
		before=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	# What follows an option that takes no value is an operand.
	if [[ $before = --[a-z]* ]] && ! _tickwheel_help "$before [A-Z]" "$verb" >/dev/null; then
		before=
	fi

	case $COMP_CWORD,$verb,$before,$word in
	1,*,-*) choices='--help --version' ;;
	1,* | 2,help,*) choices=$(_tickwheel_help '[a-z]+' | grep -v tickwheel) ;;
	*,--clock,*) choices='monotonic boottime realtime manual' ;;
	*,--output,* | *,--state,*) choices=FILE ;;
	*,*,--[a-z]*,*) ;;
	*,-*) choices=$(_tickwheel_help '--[a-z-]+' "$verb") ;;
	*,show,*)
		choices=$("${COMP_WORDS[0]}" list --json 2>/dev/null |
			grep -o '{"pid":[0-9]*' | cut -d: -f2 | sort -u)
		;;
	*,pipe,*) choices=FILE ;;
	esac

	if [[ $choices = FILE ]]; then
		compopt -o filenames 2>/dev/null || true
		mapfile -t COMPREPLY < <(compgen -f -- "$word")
	else
		mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
	fi
}

complete -F _tickwheel tickwheel

# Completion of holdpoint in fish. In config.fish: holdpoint completion fish | source

function __holdpoint_words
    set -l program (commandline -opc)[1]
    env COMP_LINE=(commandline -cp | string join ' ') $program 2>/dev/null
end

function __holdpoint_has_words
    count (__holdpoint_words) >/dev/null
end

# Where holdpoint offers nothing, fish offers files.
complete -c holdpoint -n __holdpoint_has_words -f -a '(__holdpoint_words)'

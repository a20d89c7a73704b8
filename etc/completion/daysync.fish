# Completion for fish. The program itself knows the commands, their options and the nodes.

function __daysync_complete
    set -l typed (commandline --tokenize --current-process --cut-at-cursor)
    set -l begun (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' "$HOME/" -- $typed[1])
    set -l lines ($program --complete $typed[2..] "$begun" 2>/dev/null)
    if test "$lines[1]" = :files
        __fish_complete_path "$begun"
    else
        string join \n -- $lines
    end
end

complete --command daysync --no-files --arguments '(__daysync_complete)'

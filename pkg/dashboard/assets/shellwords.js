/**
 * Returns a command for a POSIX shell, in which each word stays one word and is not expanded.
 * @param {string[]} words
 */
export const commandLine = (...words) => words.map((word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ')

// Reports the words that mark unfinished work.

/** @type {import("./sdk/ringfence.js").Check} */
export default {
  about: "Finds unfinished work.",
  rules: { todo: "Reports a word that marks unfinished work. Finish it, or file an issue." },
  settings: { words: ["TODO"] },

  *judge(settings, file) {
    for (const word of settings.words) {
      for (const span of file.find(word)) {
        yield { rule: "todo", message: `\`${word}\` marks unfinished work`, span };
      }
    }
  },
};

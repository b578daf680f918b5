// Learns to spot spam from six messages with naive Bayes, and says which word decides a new one.

#include <spinet/spinet.h>

#include <cstdio>

int main() {
  const std::vector<std::string> messages{"win a free prize now", "free money, claim now",  "claim your prize",
                                          "lunch at noon?",       "see you at the meeting", "notes from the meeting"};
  const std::vector<std::string> kinds{"spam", "spam", "spam", "ham", "ham", "ham"};
  const spinet::Table mail{.columns = {spinet::text_column("message", messages), spinet::text_column("kind", kinds)}};
  const spinet::Model model =
      spinet::train(mail, {.columns = {.target = {"kind"}, .text = {"message"}}, .model = "bayes"});

  const std::vector<std::string> arrived{"A prize for you!"};
  const spinet::Table inbox{.columns = {spinet::text_column("message", arrived)}};
  std::printf("%s, because of '%s'\n", model.labels()[model.predict(inbox).classes[0]].c_str(),
              spinet::explain(model, inbox)[0][0].name.c_str());
}

"""Whether recall finds a paraphrase, and nothing for an unrelated question, in three languages.

The questions are model-written. For each language, the first question of all but the last eight
pairs is stored. The second questions are the queries, and the last eight have no stored paraphrase.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.timing import compute_median_ms, time_call
from memento_tui import Case, CaseBank

UNRELATED_COUNT = 8
PAIRS = {
    "English": """How do I bake rye bread?|What is a good recipe for a sourdough loaf?
Why does my cat vomit?|My kitten keeps throwing up, what is the cause?
How is inflation measured?|How do statisticians calculate the rise in prices?
When did the Ming dynasty end?|In which year did Ming rule collapse?
How do I change a car tyre?|What are the steps to replace a flat wheel?
What helps against insomnia?|How can I fall asleep more easily?
How far away is the Moon?|What is the distance from Earth to its satellite?
Which laptop suits a student?|What computer should I buy for university?
How do I end my lease?|How can a tenant cancel a rental contract?
Who wrote Faust?|Which poet is the author of Faust?
How do vaccines work?|Why does a jab make you immune?
When should I plant tomatoes?|What is the best month to sow tomato seeds?
-|What are the rules of offside?
-|How do I tune a guitar?
-|Why do volcanoes erupt?
-|How do I knit a scarf?
-|Do I need a visa for Brazil?
-|What is a prime number?
-|How do I get rust off a knife?
-|Why do whales sing?""",
    "German": """Wie backe ich Roggenbrot?|Was ist ein gutes Rezept für einen Sauerteiglaib?
Warum erbricht meine Katze?|Mein Kater übergibt sich ständig, woran liegt das?
Wie wird die Inflation gemessen?|Wie berechnen Statistiker den Anstieg der Preise?
Wann endete die Ming-Dynastie?|In welchem Jahr brach die Herrschaft der Ming zusammen?
Wie wechsle ich einen Autoreifen?|Mit welchen Schritten tausche ich ein plattes Rad?
Was hilft gegen Schlaflosigkeit?|Wie kann ich leichter einschlafen?
Wie weit ist der Mond entfernt?|Wie groß ist der Abstand der Erde zu ihrem Trabanten?
Welcher Laptop passt für Studenten?|Welchen Rechner soll ich für die Uni kaufen?
Wie kündige ich meine Wohnung?|Wie kann ein Mieter den Mietvertrag beenden?
Wer schrieb den Faust?|Welcher Dichter ist der Autor des Faust?
Wie wirken Impfstoffe?|Warum macht eine Spritze immun?
Wann soll ich Tomaten pflanzen?|In welchem Monat sät man Tomatensamen am besten?
-|Wie lautet die Abseitsregel?
-|Wie stimme ich eine Gitarre?
-|Warum brechen Vulkane aus?
-|Wie stricke ich einen Schal?
-|Brauche ich ein Visum für Brasilien?
-|Was ist eine Primzahl?
-|Wie entferne ich Rost von einem Messer?
-|Warum singen Wale?""",
    "Chinese": """黑麦面包怎么烤？|有什么好的酸面团面包食谱？
我的猫为什么呕吐？|小猫总是吐，是什么原因？
通货膨胀是如何衡量的？|统计部门怎样计算物价上涨？
明朝是什么时候灭亡的？|明王朝的统治在哪一年结束？
怎么换汽车轮胎？|车胎瘪了，更换的步骤是什么？
什么方法能缓解失眠？|怎样才能更容易入睡？
月球离我们有多远？|地球到月亮的距离是多少？
哪种笔记本电脑适合学生？|上大学应该买什么电脑？
我该如何退租？|租客怎样解除租房合同？
《浮士德》是谁写的？|哪位诗人是浮士德的作者？
疫苗是如何起作用的？|为什么打预防针能产生免疫力？
什么时候种西红柿？|番茄最好在几月播种？
-|越位的规则是什么？
-|怎么给吉他调音？
-|火山为什么会喷发？
-|怎么织围巾？
-|去巴西需要签证吗？
-|什么是质数？
-|怎么去掉刀上的锈？
-|鲸鱼为什么唱歌？""",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("embedders", metavar="EMBEDDER", nargs="+")
    for embedder in parser.parse_args().embedders:
        print(embedder)
        for language, lines in PAIRS.items():
            pairs = [line.split("|") for line in lines.splitlines()]
            related, unrelated = pairs[:-UNRELATED_COUNT], pairs[-UNRELATED_COUNT:]
            with (
                tempfile.TemporaryDirectory() as directory,
                CaseBank.open(Path(directory, "bank"), embedder=embedder) as bank,
            ):
                for task, _ in related:
                    bank.store_case(Case(task, ["Search the web"], 1))
                correct_count = sum(
                    bank.recall(b, 1, "similar")[0].case.task == a for a, b in related
                )
                false_match_count = sum(
                    any(h.why == "alike" for h in bank.recall(b)) for _, b in unrelated
                )
                recall_ms = compute_median_ms([time_call(bank.recall, f"{b} ?") for _, b in pairs])
            print(
                f"  {language:8} its like first: {correct_count} of {len(related)}; "
                f"unrelated but alike: {false_match_count} of {UNRELATED_COUNT}; "
                f"recall {recall_ms:.0f} ms"
            )

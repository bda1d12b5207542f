"""What simulated people can say. Every pair is (Chinese, English), and `|` separates the choices."""

from __future__ import annotations

from typing import NamedTuple

Pair = tuple[str, str]
LANGUAGES = ("zh", "en")


class Topic(NamedTuple):
    name: str
    appeal: float  # added to the log of a post's expected reposts
    tempo: float  # multiplies the wait before a repost
    things: Pair
    remarks: Pair


# fmt: off
TOPICS = (
    Topic("weather", 0.7, 0.4,
          ("暴雨|台风|洪水|高温|大雪|冰雹|雷电|寒潮", "rainstorm|typhoon|flood|heatwave|blizzard|hail|thunder|frost"),
          ("出门请注意安全。|气象台已经发布预警。|记得带伞关窗。|救援队正在待命。",
           "Stay safe outside.|The forecasters have issued a warning.|Shut your windows.|Rescue crews are ready.")),
    Topic("transport", 0.2, 0.5,
          ("地铁|公交|大桥|隧道|轮渡|机场|高铁|单车", "subway|bus|bridge|tunnel|ferry|airport|railway|bicycle"),
          ("通勤请提前出发。|早高峰又堵了。|新的时刻表已经公布。|乘客排起了长队。",
           "Commuters should leave early.|Traffic is jammed again.|A new timetable is out.|Passengers are queuing.")),
    Topic("food", -0.5, 2.0,
          ("火锅|饺子|面条|咖啡|月饼|烧烤|奶茶|豆腐", "hotpot|dumpling|noodle|coffee|mooncake|barbecue|tea|tofu"),
          ("味道真不错。|菜谱晚点分享。|这家餐厅值得排队。|越看越饿。",
           "It tastes wonderful.|Recipe to follow.|That kitchen is worth the wait.|Now I am hungry.")),
    Topic("sport", 0.3, 0.6,
          ("足球|篮球|马拉松|游泳|网球|排球|滑雪|围棋", "football|basketball|marathon|swimming|tennis|rugby|ski|chess"),
          ("决赛就在周末。|教练说状态很好。|球迷都沸腾了。|冠军还有悬念。",
           "The final is this weekend.|The coach is confident.|The fans went wild.|The title is still open.")),
    Topic("science", -0.1, 1.6,
          ("火箭|卫星|机器人|望远镜|芯片|电池|化石|彗星", "rocket|satellite|robot|telescope|chip|battery|fossil|comet"),
          ("实验结果令人惊讶。|论文下周发表。|工程师还在测试。|研究团队公开了数据。",
           "The experiment surprised us all.|The paper is due soon.|Engineers are testing.|The lab shared its data.")),
    Topic("arts", 0.0, 1.2,
          ("电影|音乐会|话剧|画展|小说|爵士|舞蹈|诗歌", "film|concert|theatre|gallery|novel|jazz|ballet|poetry"),
          ("门票快卖完了。|观众掌声不断。|导演也到了现场。|舞台太美了。",
           "Tickets are nearly gone.|The audience kept clapping.|The director came too.|What a beautiful stage.")),
    Topic("animals", 0.4, 1.8,
          ("熊猫|小猫|小狗|海豚|企鹅|水獭|松鼠|天鹅", "panda|kitten|puppy|dolphin|penguin|otter|squirrel|swan"),
          ("实在太可爱了。|饲养员说它很健康。|请不要投喂。|动物园又热闹了。",
           "Far too cute.|The keeper says all is well.|Please do not feed them.|The zoo is busy again.")),
    Topic("money", -0.7, 1.0,
          ("房租|工资|股票|利率|物价|养老金|招聘|税收", "rent|wage|stock|loan|price|pension|job|tax"),
          ("预算要重新算了。|银行还没有回应。|市场反应平淡。|经济学家看法不一。",
           "Time to redo the budget.|The bank has not replied.|Markets barely moved.|Economists disagree.")),
)

SENTENCES = {
    "plain": (
        "{place}的{thing}又有新消息，{other}也是。|今天在{place}，大家都在聊{thing}和{other}。|"
        "刚从{place}回来，{thing}比{other}更让人难忘。|{place}这周的话题：先是{thing}，然后是{other}。|"
        "{name}说，{place}的{thing}值得关注。|谁了解{place}的{thing}？{name}只提到了{other}。",
        "More {thing} news from {place}, and {other} news too.|All of {place} is talking {thing} and {other} today.|"
        "Just back from {place}, where the {thing} outdid the {other}.|This week in {place}: {thing}, then {other}.|"
        "{name} says the {thing} story in {place} is one to watch.|Any {thing} news in {place}? {name} only knew "
        "about the {other}.",
    ),
    "report": (
        "【通报】{place}{thing}最新进展：{name}办公室确认，{other}方面的安排已经公布。|"
        "【详讯】{name}委员会发布{place}{thing}调查报告，并说明了对{other}的影响。",
        "Update: the {name} office confirms its {place} {thing} findings and publishes plans for the {other}.|"
        "Report: the {name} council explains the {thing} in {place} and what it means for the {other}.",
    ),
    "witness": (
        "在{place}现场，{name}的工作人员正在说明{other}的情况。|{name}的人刚刚确认了{thing}和{other}的消息。",
        "On the scene in {place}, where {name} staff are explaining the {other}.|"
        "People from {name} have just confirmed the {thing} and {other} news.",
    ),
    "chatter": (
        "哈哈{place}{thing}，我无语了|{place}{thing}？我好困啊|又是{place}{thing}，呵呵",
        "lol {place} {thing} omg|{place} {thing}? i am so sleepy|{place} {thing} again, meh",
    ),
    "spam": (
        "{place}{thing} {place}{thing} 点击领取免费红包！|{thing}！{place}！{thing}！关注就送大奖！",
        "{place} {thing} {place} {thing} click to win FREE prizes!|{thing}! {place}! {thing}! Follow for free gifts!",
    ),
}
COMMENTS = (
    "转给需要的人|说得对|真的吗？|先收藏|太意外了|大家看看|持续关注|学到了",
    "Passing this on|Well said|Is this true?|Saving this|Did not expect that|Have a look|Following this|Good to know",
)
NICKNAMES = ("白鹭|青蛙|灯笼|竹子|云朵|石头|风筝|月亮", "heron|frog|lantern|bamboo|cloud|pebble|kite|moon")
SYLLABLES = (
    "|".join("岚溪澜岭汀枫棠芷霁珞琅沐漪璃梧樾筠蘅荻苓岫屿浔渚湄潆泠澹晞曦昀暄翎鸢麓嵘峤崧瑾瑜珩璟萱菡芸茗榕槿"),
    "ba|bel|bri|ca|cor|da|del|dru|fa|fen|fi|ga|gor|ha|hol|ja|jun|ka|kel|ki|la|lin|lo|lu|ma|mer|mi|mo|na|nor|nu|pa|pel|"
    "qua|ra|ren|ri|ro|sa|sol|ta|tor|tu|va|vel|wi|za|zor",
)
# fmt: on
